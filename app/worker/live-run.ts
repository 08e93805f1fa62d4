import type { Ledger } from "../../queue/ledger.ts";
import type { LaneWatch } from "./lane-watch.ts";
import type { RunBoxes } from "./run-boxes.ts";
import type { Services } from "./services.ts";
import type { Sessions } from "./sessions.ts";

/** A run in this worker's hands. */
export interface LiveRun {
  ledger: Ledger;
  boxes: RunBoxes;
  lane: LaneWatch;
  sessions: Sessions;
  services: Services;
  /** Aborts when the run has ended, or has passed to another worker. */
  over: AbortSignal;
}
