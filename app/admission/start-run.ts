import { SECOND } from "../../queue/clock.ts";
import { mayWriteStatus } from "../../queue/counters.ts";
import type { Effects } from "../../queue/effects.ts";
import type { Request } from "../../queue/records/request.ts";
import { canSteer, hasStatus, type Run } from "../../queue/records/run.ts";
import { QUEUE_BOUND } from "../../queue/runs.ts";
import { reply } from "../agents/answer.ts";
import type { Admission, Ask } from "./admission.ts";
import { type Order, planRun } from "./plan-run.ts";
import { threadSettings } from "./thread-settings.ts";

const SAY_QUEUED_AFTER_MS = 10 * SECOND;

/** Admits a run, with `effects` in the same step. Resolves to the run, or to a sentence that says why there is none. */
export async function startRun(
  ask: Ask,
  order: Order,
  admission: Admission,
  effects: Effects = {},
): Promise<Run | string> {
  const { runs, store, config, observers, clock, log } = admission;
  const { request, repoConfig, repoConfigFault, comment } = ask;
  if (repoConfigFault) return repoConfigFault;

  const settings = await store.get(threadSettings, request.thread);
  if (order.automatic && settings.paused)
    return "Automatic runs are paused here. `@switchboard resume` switches them on.";
  if (comment && request.at < settings.stoppedAt) return "This was stopped before it began.";
  // A new model starts without the old one's effort, which it may not take.
  const { model, effort } = comment?.choices ?? {};
  const sticky = { model: model ?? settings.model, effort: effort ?? (model ? undefined : settings.effort) };
  const run = planRun(ask, order, order.automatic || order.inherits === false ? {} : sticky, admission);
  if (typeof run === "string") return run;
  if (model || effort)
    await store.update(threadSettings, request.thread, (old) => ({ value: { ...old, ...sticky } }));

  const seen = request.trigger.kind === "mention" && !run.parent && request.trigger.origin;
  const observed = observers.map((observer) => observer.admitted?.({ run, config, repoConfig }) ?? {});
  if (
    !(await runs.admit(
      run,
      { posts: seen ? [{ kind: "reaction", origin: seen }] : [] },
      effects,
      ...observed,
    ))
  ) {
    return `The queue is full (${QUEUE_BOUND.repository} runs for a repository, ${QUEUE_BOUND.all} in all). Ask again later.`;
  }
  if (hasStatus(run)) {
    clock.after(
      SAY_QUEUED_AFTER_MS,
      () => void sayQueued(run, admission).catch((error: unknown) => log.debug({ err: error })),
    );
  }
  return run;
}

async function sayQueued(run: Run, { runs, redis, clock, runUrl }: Admission): Promise<void> {
  const [live, ...waiting] = await runs.inLane(run.lane);
  const isWaiting = live?.run.id === run.id ? !live.begun : waiting.some((one) => one.run.id === run.id);
  const willBeRead = live?.begun && canSteer(run, live.run);
  if (!isWaiting || willBeRead || !(await mayWriteStatus(redis, run, clock.now()))) return;
  const url = runUrl(run.id);
  await runs.announce(run, [
    {
      kind: "status",
      body: `${url ? `[Queued](${url})` : "Queued"}. This starts when a worker, and this thread, are free.`,
    },
  ]);
}

/** Answers in the thread, once, with no run. Always true, for a handler to return. */
export async function say(request: Request, text: string, { runs }: Pick<Admission, "runs">): Promise<true> {
  await runs.answer(request, [reply(request, text)]);
  return true;
}

/** Starts the run, or says in the thread why not. Always true, for a handler to return. */
export async function startOrSay(
  ask: Ask,
  order: Order,
  admission: Admission,
  effects?: Effects,
): Promise<true> {
  const started = await startRun(ask, order, admission, effects);
  return typeof started === "string" ? say(ask.request, started, admission) : true;
}
