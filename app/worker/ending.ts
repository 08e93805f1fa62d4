import { z } from "zod";
import type { Effects } from "../../queue/effects.ts";
import { messageOf } from "../../queue/errors.ts";
import { fact } from "../../queue/ledger.ts";
import type { Ending } from "../../queue/records/ending.ts";
import { hasStatus, type Run } from "../../queue/records/run.ts";
import { answer } from "../agents/answer.ts";
import type { Report } from "../agents/preset.ts";
import { presets } from "../agents/presets.ts";
import { RepoConfig } from "../config/repository.ts";
import type { Services } from "./services.ts";

export const startedFact = fact("started-at", z.number());

/** Thrown, or given as an abort's reason, to end a run in a particular way. */
export class Ended extends Error {
  readonly ending: Ending;

  constructor(ending: Ending) {
    super("The run is ending.");
    this.ending = ending;
  }
}

export function endingOf(error: unknown): Ending {
  return error instanceof Ended ? error.ending : { kind: "failed", reason: messageOf(error) };
}

/** A setting that this version no longer has must not keep a run from ending. */
export const repoConfigOf = (run: Run) => RepoConfig.safeParse(run.repoConfig).data ?? RepoConfig.parse({});

export function reportOn(
  run: Run,
  { facts, events }: Pick<Report, "facts" | "events">,
  ending: Ending,
  { config, secrets, clock, runUrl }: Services,
): Report {
  const now = clock.now();
  const ms = now - (facts.get(startedFact) ?? now);
  return {
    run,
    facts,
    events,
    ending: secrets.redactAll(ending),
    ms,
    now,
    config,
    repoConfig: repoConfigOf(run),
    url: runUrl(run.id),
  };
}

/** All that happens in the same step as an ending. The answer is a new comment, since an edit notifies nobody. */
export function effectsOf(report: Report, { observers, secrets, log }: Services): Effects[] {
  const { run, ending } = report;
  const preset = presets.get(run.preset);
  let own: Effects = {};
  try {
    if (ending.kind !== "steered")
      own = { posts: preset?.report(report) ?? [answer(report)], commands: preset?.commands?.(report) };
  } catch (error) {
    log.error({ err: error, run: run.id }, "A report failed");
    own = { posts: [answer({ ...report, ending: endingOf(error) })] };
  }
  const all: Effects[] = [
    { ...own, posts: run.silent ? [] : own.posts },
    { posts: hasStatus(run) ? [{ kind: "status", body: null }] : [] },
    ...observers.map((observer) => observer.ended?.(report) ?? {}),
  ];
  return all.map(({ posts = [], commands }) => ({ posts: secrets.redactAll(posts), commands }));
}
