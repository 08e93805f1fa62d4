import { SECOND } from "../../queue/clock.ts";
import type { Lease } from "../../queue/lease.ts";
import type { Stop } from "../../queue/records/ending.ts";
import { canSteer, type Run } from "../../queue/records/run.ts";
import { repeat } from "../../queue/repeat.ts";
import type { Services } from "./services.ts";

/** Keeps a live run aware of its lane: who has asked it to stop, and which follow-ups wait. */
export class LaneWatch implements Disposable {
  stop: Stop | undefined;
  onStop: (stop: Stop) => void = () => {};
  #waiting: Run[] = [];
  readonly #read = new Set<string>();
  readonly #lease: Lease;
  readonly #watching = new DisposableStack();

  private constructor(lease: Lease) {
    this.#lease = lease;
  }

  static async open(lease: Lease, { runs, signals, log }: Services): Promise<LaneWatch> {
    const watch = new LaneWatch(lease);
    const { id, lane } = lease.run;
    const look = async () => {
      const all = await runs.inLane(lane);
      watch.#waiting = all.filter(({ run, stop }) => run.id !== id && !stop).map(({ run }) => run);
      watch.stop = all.find(({ run }) => run.id === id)?.stop;
      if (watch.stop) watch.onStop(watch.stop);
    };
    const looking = watch.#watching.use(
      repeat(SECOND, look, (error) => log.warn({ err: error }, "Cannot read a lane")),
    );
    watch.#watching.use(signals.on(`lane:${lane}`, looking.nudge));
    await look();
    return watch;
  }

  get followUps(): Run[] {
    return this.#waiting.filter((run) => !this.#read.has(run.id) && canSteer(run, this.#lease.run));
  }

  markRead(id: string): void {
    this.#read.add(id);
  }

  [Symbol.dispose](): void {
    this.#watching.dispose();
  }
}
