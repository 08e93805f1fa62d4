import { z } from "zod";
import { MINUTE } from "../queue/clock.ts";
import { fact, type Ledger } from "../queue/ledger.ts";
import { Limit, Stop } from "../queue/records/ending.ts";

const WRITE_UP_MINUTES = 3;
const WARNING_MINUTES = 3;

/** When a run warns the model, when its loop ends, when the write-up must be done, and when all of it must. */
export interface Deadlines {
  wrapUp: number;
  loop: number;
  writeUp: number;
  whole: number;
}

/** In a short run, no part that is held back takes more than a quarter. */
export function deadlinesOf(startedAt: number, minutes: number, postStepMinutes: number): Deadlines {
  const writeUp = minutes - Math.min(postStepMinutes, minutes / 4);
  const loop = writeUp - Math.min(WRITE_UP_MINUTES, minutes / 4);
  const at = (minute: number) => startedAt + minute * MINUTE;
  return {
    wrapUp: at(loop - Math.min(WARNING_MINUTES, loop / 4)),
    loop: at(loop),
    writeUp: at(writeUp),
    whole: at(minutes),
  };
}

const Cause = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("limit"), limit: Limit }),
  Stop.extend({ kind: z.literal("stopped") }),
]);
export type Cause = z.infer<typeof Cause>;
const causeFact = fact("wind-down", Cause);

/** The end of a run's loop. From then on running tools are cut, new ones are refused, and one last turn writes up. */
export class WindDown {
  readonly #ledger: Ledger;
  readonly #begun = new AbortController();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    if (this.cause) this.#cut();
  }

  get cause(): Cause | undefined {
    return this.#ledger.get(causeFact);
  }

  get signal(): AbortSignal {
    return this.#begun.signal;
  }

  /** The first cause stands, except that a stop replaces a limit: it also means "push nothing". */
  begin(cause: Cause): void {
    if (this.cause && (cause.kind === "limit" || this.cause.kind === "stopped")) return;
    // A refusal shows in the lease.
    this.#ledger.set(causeFact, cause).catch(() => {});
    this.#cut();
  }

  #cut(): void {
    this.#begun.abort(new Error("Cut short, because the run is ending."));
  }
}
