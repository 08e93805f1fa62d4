import { type Deadlines, WindDown } from "../../harness/wind-down.ts";
import { MINUTE } from "../../queue/clock.ts";
import type { Stop } from "../../queue/records/ending.ts";
import { Ended } from "./ending.ts";
import type { LiveRun } from "./live-run.ts";

const STOP_WRITE_UP_MS = 3 * MINUTE;
/** A worker that takes over after the deadline still gets this long for the write-up, and again for the post-step. */
const LATE_GRACE_MS = MINUTE;

/** What ends a run from outside: its clocks, a stop, or its workspace breaking. */
export class RunSignals implements Disposable {
  readonly deadlines: Deadlines;
  readonly windDown: WindDown;
  /** Aborts when the model's part must be over. */
  readonly driving: AbortSignal;
  /** Aborts when the post-step's must. */
  readonly whole: AbortSignal;
  readonly #driving = new AbortController();
  readonly #whole = new AbortController();
  readonly #timers = new DisposableStack();
  readonly #live: LiveRun;
  #stop: Stop["how"] | undefined;

  constructor(live: LiveRun, planned: Deadlines) {
    const { ledger, lane, over, services } = live;
    const now = services.clock.now();
    const grace = ledger.lease.token > 1 ? LATE_GRACE_MS : 0;
    const writeUp = Math.max(planned.writeUp, now + grace);
    this.deadlines = { ...planned, writeUp, whole: Math.max(planned.whole, writeUp + grace) };
    this.#live = live;
    this.windDown = new WindDown(ledger);
    this.whole = AbortSignal.any([over, this.#whole.signal]);
    this.driving = AbortSignal.any([this.whole, this.#driving.signal]);

    const outOfTime = () =>
      new Ended({ ...(this.windDown.cause ?? { kind: "limit", limit: "time" }), text: "" });
    this.#after(this.deadlines.loop - now, () => this.windDown.begin({ kind: "limit", limit: "time" }));
    this.#after(this.deadlines.writeUp - now, () => this.#driving.abort(outOfTime()));
    this.#after(this.deadlines.whole - now, () => this.#whole.abort(outOfTime()));
    lane.onStop = (stop) => this.#onStop(stop);
    if (lane.stop) this.#onStop(lane.stop);
  }

  /** Ends all of the run, with no post-step. */
  readonly fail = (error: unknown): void => this.#whole.abort(error);

  #onStop(stop: Stop): void {
    if (this.#stop === stop.how || this.#timers.disposed) return;
    this.#stop = stop.how;
    const stopped = new Ended({ kind: "stopped", ...stop, text: "" });
    this.windDown.begin({ kind: "stopped", ...stop });
    if (stop.how === "write-up") return this.#after(STOP_WRITE_UP_MS, () => this.#driving.abort(stopped));
    this.#driving.abort(stopped);
    this.#live.boxes
      .kill()
      .catch((error: unknown) => this.#live.services.log.warn({ err: error }, "Cannot kill a run's boxes"));
  }

  #after(ms: number, fire: () => void): void {
    this.#timers.use(this.#live.services.clock.after(ms, fire));
  }

  [Symbol.dispose](): void {
    this.#timers.dispose();
  }
}
