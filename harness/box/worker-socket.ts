import { readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const REDIAL_MS = 100;
/** Longer than any run. After that, nobody is coming. */
const ABANDONED_MS = 25 * 60 * 60 * 1000;

/** The socket with the highest fencing token. A worker that lost its lease holds a lower one, and is not heard. */
export class WorkerSocket {
  readonly #dir: string;
  readonly #abandoned: NodeJS.Timeout;
  #token = 0;
  #superseded = new AbortController();

  constructor(dir: string) {
    this.#dir = dir;
    this.#abandoned = setTimeout(() => process.exit(1), ABANDONED_MS).unref();
    watch(dir, () => this.#look());
    this.#look();
  }

  /** Tries `talk` until it succeeds. `superseded` aborts when a newer worker appears, and it then starts over. */
  async persist<Result>(
    talk: (path: string, superseded: AbortSignal) => Promise<Result>,
    signal?: AbortSignal,
  ): Promise<Result> {
    for (let tries = 1; ; tries++) {
      const superseded = this.#superseded.signal;
      try {
        if (this.#token) return await talk(join(this.#dir, `${this.#token}.sock`), superseded);
      } catch {
        signal?.throwIfAborted();
      }
      // A new worker wakes us at once, so an abandoned box can afford to be slow.
      await sleep(REDIAL_MS * Math.min(tries, 20), undefined, { signal: superseded }).catch(() => {});
      this.#look();
    }
  }

  #look(): void {
    const tokens = readdirSync(this.#dir).map((name) => Number(/^(\d+)\.sock$/.exec(name)?.[1] ?? 0));
    const highest = Math.max(0, ...tokens);
    if (highest <= this.#token) return;
    this.#token = highest;
    this.#abandoned.refresh();
    this.#superseded.abort();
    this.#superseded = new AbortController();
  }
}
