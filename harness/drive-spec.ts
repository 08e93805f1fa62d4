import type { ModelGateway } from "../proxy/model-gateway.ts";
import type { Secrets } from "../proxy/secrets.ts";
import type { Clock } from "../queue/clock.ts";
import type { Ledger } from "../queue/ledger.ts";
import type { Effort } from "../queue/records/run.ts";
import type { Binding, Interjection } from "./box/protocol.ts";
import type { Box } from "./sandbox/box.ts";
import type { BoxProcess } from "./sandbox/sandbox.ts";
import type { Deadlines, WindDown } from "./wind-down.ts";

export interface AgentBox {
  box: Box;
  process: BoxProcess;
}

/** Follow-ups that arrive while the run works. */
export interface Inbox {
  /** The ids of those that nobody has read, oldest first. */
  waiting(): string[];
  open(id: string): Promise<Interjection["content"]>;
  /** A model request held it. */
  read(id: string): Promise<void>;
}

export interface DriveSpec {
  /** The run's box if it is still there, and otherwise a blank one. */
  agent(): Promise<AgentBox>;
  replaceAgent(): Promise<AgentBox>;
  gateway: ModelGateway;
  effort: Effort | undefined;
  compaction: Binding["compaction"];
  systemPrompt: string;
  prompt(): Promise<Binding["prompt"]>;
  /** How many of the ledger's session lines came from earlier runs. */
  inherited: number;
  /** What a takeover has lost from the workspace, as a sentence. */
  lost(): Promise<string | undefined>;
  /** Asked when the model stops: what it still owes, if anything. */
  reminder?: (nth: number) => string | undefined | Promise<string | undefined>;
  /** Tools that hand in the result, which the write-up may still call. */
  finishers?: string[];
  hasRights(): Promise<boolean>;
  /** A turn is about to begin, so no tool is running, and the session has this many lines. */
  onTurn(lines: number): void;
  inbox: Inbox;
  deadlines: Deadlines;
  windDown: WindDown;
  ledger: Ledger;
  secrets: Secrets;
  clock: Clock;
}
