import { drive } from "../../harness/drive.ts";
import { Workspace } from "../../harness/workspace/workspace.ts";
import { MINUTE } from "../../queue/clock.ts";
import { messageOf } from "../../queue/errors.ts";
import type { Lease } from "../../queue/lease.ts";
import { Ledger } from "../../queue/ledger.ts";
import type { Ending } from "../../queue/records/ending.ts";
import { atLeast } from "../../queue/records/thread.ts";
import { answer } from "../agents/answer.ts";
import type { Preset, Report, RunContext } from "../agents/preset.ts";
import { type Clocks, presets, TURNS_PER_MINUTE } from "../agents/presets.ts";
import { extend } from "../agents/reach/extend.ts";
import { RepoConfig } from "../config/repository.ts";
import { RunBoxes } from "./run-boxes.ts";
import type { Services } from "./services.ts";

class TimeIsUp extends Error {}

/** Takes a claimed run to its ending. `stopping` aborts when the worker is shutting down. */
export async function runToEnd(lease: Lease, services: Services, stopping: AbortSignal): Promise<void> {
  const { redis, runs, secrets, clock, log } = services;
  const { run } = lease;
  const started = clock.now();
  using _held = lease.keepAlive();
  const ledger = await Ledger.open(redis, lease, clock);
  await using boxes = new RunBoxes(ledger, services);
  const preset = presets.get(run.preset === "auto" ? "explore" : run.preset);

  let ending: Ending;
  try {
    if (!preset) throw new Error(`This worker has no preset named ${run.preset}.`);
    if (lease.token > 1) throw new Error("Its worker stopped in the middle of it. Please ask again.");
    ending = await work(preset, ledger, boxes, services, stopping);
  } catch (error) {
    ending = endingOf(error);
  }

  const now = clock.now();
  const about = {
    config: services.config,
    repoConfig: RepoConfig.parse(run.repoConfig),
    url: services.runUrl(run.id),
  };
  const report: Report = {
    run,
    facts: ledger,
    ending: secrets.redactAll(ending),
    ms: now - started,
    now,
    ...about,
  };
  const posts = run.silent ? [] : secrets.redactAll(preset?.report(report) ?? [answer(report)]);
  const observed = services.observers.map((observer) => observer.ended?.(report) ?? {});
  await runs.end(lease, report.ending, { posts, commands: preset?.commands?.(report) }, ...observed);
  log.info(
    { run: run.id, ending: report.ending.kind === "answered" ? "answered" : report.ending },
    "A run ended",
  );
}

async function work(
  preset: Preset & Clocks,
  ledger: Ledger,
  boxes: RunBoxes,
  services: Services,
  stopping: AbortSignal,
): Promise<Ending> {
  const { channel, models, secrets, clock } = services;
  const { run, lost } = ledger.lease;
  const { thread, sender } = run.request;
  const access = models.get(run.model);
  if (!access) throw new Error(`This worker has no key for ${run.model}.`);

  using cleanUp = new DisposableStack();
  const within = (minutes: number) => {
    const time = cleanUp.adopt(new AbortController(), (controller) => controller.abort());
    cleanUp.use(clock.after(minutes * MINUTE, () => time.abort(new TimeIsUp("Time is up."))));
    return AbortSignal.any([time.signal, lost]);
  };
  const { minutes, dollars } = run.budget;
  const broken = new AbortController();
  const whole = within(minutes);
  const signal = AbortSignal.any([
    within(minutes - Math.min(preset.postStepMinutes, minutes / 4)),
    stopping,
    broken.signal,
  ]);

  const context: RunContext = {
    ...services,
    run,
    ledger,
    repoConfig: RepoConfig.parse(run.repoConfig),
    previous: undefined,
    messages: () => channel.messages(thread),
    signal,
    mirror: () => boxes.mirror(signal),
    async workspace(planned) {
      const checkout = Promise.all([planned, channel.committer(thread.repo)]).then(([plan, author]) => ({
        ...plan,
        author,
      }));
      checkout.catch((error: unknown) => broken.abort(error));
      const workspace = new Workspace(await boxes.toolHost(signal), checkout, whole);
      workspace.ready.catch((error: unknown) => broken.abort(error));
      return workspace;
    },
  };
  const [agent, job] = await Promise.all([boxes.agent(), extend(context, preset.begin(context))]);

  const spec = {
    ...agent,
    ...job,
    access,
    effort: run.effort,
    caps: { turns: Math.ceil(minutes * TURNS_PER_MINUTE), dollars },
    systemPrompt: preset.systemPrompt,
    gate: async () =>
      atLeast(await channel.rights(thread.repo, sender), run.needs)
        ? undefined
        : "The requester no longer has write access.",
    ledger,
    secrets,
    clock,
  };
  const ending = await drive(spec, job.tools, signal).catch(endingOf);
  if (!broken.signal.aborted) await job.postStep?.(ending, whole);
  return ending;
}

function endingOf(error: unknown): Ending {
  return error instanceof TimeIsUp
    ? { kind: "limit", limit: "time", text: "" }
    : { kind: "failed", reason: messageOf(error) };
}
