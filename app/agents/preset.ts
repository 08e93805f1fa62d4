import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Tool } from "../../harness/tool.ts";
import type { Mirror } from "../../harness/workspace/mirror.ts";
import type { Checkout, Workspace } from "../../harness/workspace/workspace.ts";
import type { Upstream } from "../../proxy/address-guard.ts";
import type { Question } from "../../proxy/ask-once.ts";
import type { Secrets } from "../../proxy/secrets.ts";
import type { Clock } from "../../queue/clock.ts";
import type { Facts, Ledger, RunRecord } from "../../queue/ledger.ts";
import type { Ending } from "../../queue/records/ending.ts";
import type { RecordedEvent } from "../../queue/records/event.ts";
import type { Content } from "../../queue/records/post.ts";
import type { Choices, Run } from "../../queue/records/run.ts";
import type { Runs } from "../../queue/runs.ts";
import type { Command } from "../../queue/script.ts";
import type { Signals } from "../../queue/signals.ts";
import type { Store } from "../../queue/store.ts";
import type { Channel, Message } from "../channels/channel.ts";
import type { OperatorConfig } from "../config/operator.ts";
import type { RepoConfig } from "../config/repository.ts";

/** What a preset works with. */
export interface RunContext {
  run: Run;
  ledger: Ledger;
  channel: Channel;
  config: OperatorConfig;
  repoConfig: RepoConfig;
  redis: Redis;
  runs: Runs;
  store: Store;
  signals: Signals;
  secrets: Secrets;
  clock: Clock;
  log: Logger;
  /** The value of a variable that the operator's file names. From then on it is redacted everywhere. */
  env(this: void, name: string): string | undefined;
  /** The operator's own proxy, for whatever leaves this machine. */
  network: { upstream?: Upstream };
  /** The address of a run's page, if there is one. */
  runUrl(this: void, id: string): string | undefined;
  /** The last run of this preset in the thread, if this one continues its session. */
  previous: RunRecord | undefined;
  /** A follow-up waits for the next turn. */
  hasFollowUp(): boolean;
  /** What was said in the thread, fetched once. */
  messages(): Promise<Message[]>;
  /** When the model's loop ends, on `clock`. */
  deadline: number;
  /** One small, metered, structured call, to the router's model. */
  ask<Answer>(this: void, question: Question<Answer>, signal: AbortSignal): Promise<Answer>;
  /** Starts a silent run through admission, as this run's requester. A string says why not. */
  startChild(
    order: Pick<Run, "id" | "lane" | "task" | "input" | "steers"> & { choices: Choices },
  ): Promise<Run | string>;
  /** Aborts when the run's time is up, when it has ended, and when it passes to another worker. */
  signal: AbortSignal;
  mirror(): Promise<Mirror>;
  /** Starts the work box at once, and makes the checkout when it is known. If that fails, so does the run. */
  workspace(checkout: Promise<Omit<Checkout, "author">>): Promise<Workspace>;
}

/** One run of a preset. */
export interface Job {
  /** The first message to the model. */
  prompt: string;
  tools: Tool[];
  /** Set if there is nothing for the model to do. The run goes straight to its post-step. */
  ending?: Ending;
  /** What the model still owes when it stops, if anything. It gets a few more turns for each of up to three different reminders. */
  reminder?: (nth: number) => string | undefined | Promise<string | undefined>;
  /** Tools that hand in the result, and so may still be called when a limit has ended the work. */
  finishers?: string[];
  /** Runs after the model, however that ended. */
  postStep?: (ending: Ending, signal: AbortSignal) => Promise<void>;
}

/** All that is known about a run that has ended. */
export interface Report {
  run: Run;
  facts: Facts;
  events: RecordedEvent[];
  ending: Ending;
  ms: number;
  now: number;
  config: OperatorConfig;
  repoConfig: RepoConfig;
  /** The address of the run's page, if there is one. */
  url: string | undefined;
}

export interface Preset {
  /** For `help`. */
  does: string;
  pullsOnly?: boolean;
  /** Only our own code starts it, and it needs no agent box. */
  internal?: boolean;
  /** It mostly waits for other runs, which must not have to wait for it. */
  holdsNoSlot?: boolean;
  /** Each run starts a new session, instead of continuing the last one in its thread. */
  startsFresh?: boolean;
  systemPrompt: string;
  begin(context: RunContext): Promise<Job>;
  /** The run's posts. It does no I/O, and must cope with a run that failed before it began. */
  report(report: Report): Content[];
  /** Writes that belong to the same atomic step as the ending. */
  commands?(report: Report): Command[];
}

/** The `prompt.md` in a preset's folder, and the rules that all presets share. */
export function systemPromptIn(dir: string): string {
  return [join(dir, "prompt.md"), join(import.meta.dirname, "ground-rules.md")]
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");
}

export const READ_TOOLS = ["read", "grep", "find", "ls"] as const;
