import { setTimeout as sleep } from "node:timers/promises";

export interface Repeating extends Disposable {
  /** Skips the rest of the wait, or the next one if the work is running. */
  nudge(this: void): void;
}

/** Runs `work` now and then `ms` after each finish, until disposed. A failure is reported and the loop goes on. */
export function repeat(
  ms: number,
  work: () => Promise<unknown>,
  onError: (error: unknown) => void,
): Repeating {
  const state = { stopped: false, nudged: new AbortController() };
  void (async () => {
    while (!state.stopped) {
      state.nudged = new AbortController();
      await work().catch((error: unknown) => state.stopped || onError(error));
      await sleep(ms, undefined, { signal: state.nudged.signal }).catch(() => {});
    }
  })();
  const nudge = () => state.nudged.abort("nudged");
  return {
    nudge,
    [Symbol.dispose]() {
      state.stopped = true;
      nudge();
    },
  };
}
