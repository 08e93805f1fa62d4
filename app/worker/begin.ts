import { HOUR, SECOND } from "../../queue/clock.ts";
import { countInWindow } from "../../queue/counters.ts";
import { messageOf } from "../../queue/errors.ts";
import { setting } from "../../queue/ledger.ts";
import { runIdOf, UNROUTED } from "../../queue/records/run.ts";
import { threadKey } from "../../queue/records/thread.ts";
import { presets } from "../agents/presets.ts";
import { FALLBACK_PRESET, routerQuestion } from "../agents/router.ts";
import { Ended, repoConfigOf, startedFact } from "./ending.ts";
import type { LiveRun } from "./live-run.ts";
import type { Spending } from "./spending.ts";

const ROUTER_MS = 15 * SECOND;
/** A run that keeps killing its workers must not do so for ever. */
const MOST_OWNERS = 30;

/** Throws if the run is not to go ahead. Otherwise returns when it began, which is now unless we are taking over. */
export async function begin({ ledger, lane, services }: LiveRun): Promise<number> {
  const { redis, config, host, clock } = services;
  const { run, token } = ledger.lease;
  const claimed = { event: { kind: "claimed", token, host } } as const;
  if (token > MOST_OWNERS) throw new Error(`It lost its worker ${MOST_OWNERS} times.`);
  const known = ledger.get(startedFact);
  if (known !== undefined) {
    await ledger.write(claimed);
    return known;
  }

  if (lane.stop) throw new Ended({ kind: "stopped", ...lane.stop, text: "" });
  const now = clock.now();
  const most = config.budget.runsPerThreadPerHour;
  if (
    !run.parent &&
    !run.silent &&
    (await countInWindow(redis, `runs:${threadKey(run.request.thread)}`, HOUR, now)) > most
  ) {
    throw new Error(`This thread has reached its limit of ${most} runs an hour. Ask again later.`);
  }
  await ledger.write(claimed, setting(startedFact, now));
  return now;
}

/** Chooses the preset of a request in plain words. */
export async function route({ ledger, sessions, over }: LiveRun, { ask }: Spending): Promise<void> {
  const { run } = ledger.lease;
  if (run.preset !== UNROUTED) return;
  const signal = AbortSignal.any([over, AbortSignal.timeout(ROUTER_MS)]);
  const { agent } = await ask(routerQuestion(run, sessions.lastPreset), signal).catch(
    async (error: unknown) => {
      await ledger.write({ event: { kind: "note", text: `The router failed: ${messageOf(error)}` } });
      return { agent: FALLBACK_PRESET };
    },
  );
  const { request } = run;
  if (agent === "review" && request.trigger.kind === "mention") {
    // Reviews have a lane of their own, so this goes through admission again, as if it had named the agent.
    const trigger = {
      ...request.trigger,
      after: ` agent:review ${request.trigger.after.replace(/^[:,]/, "")}`,
    };
    const named = { ...request, id: `${request.id}/review`, trigger };
    await ledger.write({ post: { kind: "request", request: named } });
    throw new Ended({ kind: "steered", into: runIdOf(named) });
  }
  const minutes = Math.min(run.budget.minutes, presets.get(agent)?.minutes ?? Infinity);
  await ledger.lease.amend({ ...run, preset: agent, budget: { ...run.budget, minutes } });
}

/** What observers have to say now that the run's preset is known. */
export function beganEffects({ ledger, services }: LiveRun, now: number) {
  const { run } = ledger.lease;
  const event = { run, config: services.config, repoConfig: repoConfigOf(run), now };
  return services.observers.map((observer) => ({ effects: observer.began?.(event) ?? {} }));
}
