import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "../../harness/tool.ts";
import type { Mirror } from "../../harness/workspace/mirror.ts";
import type { Checkout, Workspace } from "../../harness/workspace/workspace.ts";
import type { Facts, Ledger } from "../../queue/ledger.ts";
import type { Ending } from "../../queue/records/ending.ts";
import type { Content } from "../../queue/records/post.ts";
import type { Run } from "../../queue/records/run.ts";
import type { Channel } from "../channels/channel.ts";

/** What a preset works with. */
export interface RunContext {
  run: Run;
  ledger: Ledger;
  channel: Channel;
  /** Aborts when the run's time is up. */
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
  /** What the model still owes when it stops, if anything. It gets one more turn for that. */
  reminder?: () => string | undefined;
  /** Runs after the model, however that ended. */
  postStep?: (ending: Ending, signal: AbortSignal) => Promise<void>;
}

/** All that is known about a run that has ended. */
export interface Report {
  run: Run;
  facts: Facts;
  ending: Ending;
  ms: number;
}

export interface Preset {
  /** For `help`. */
  does: string;
  pullsOnly?: boolean;
  systemPrompt: string;
  begin(context: RunContext): Promise<Job>;
  /** The run's posts. It does no I/O, and must cope with a run that failed before it began. */
  report(report: Report): Content[];
}

/** The `prompt.md` in a preset's folder, and the rules that all presets share. */
export function systemPromptIn(dir: string): string {
  return [join(dir, "prompt.md"), join(import.meta.dirname, "ground-rules.md")]
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");
}

export const READ_TOOLS = ["read", "grep", "find", "ls"] as const;
