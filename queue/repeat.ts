import { setTimeout as sleep } from "node:timers/promises";

/** Runs `work` now and then `ms` after each finish, until disposed. A failure is reported and the loop goes on. */
export function repeat(
  ms: number,
  work: () => Promise<unknown>,
  onError: (error: unknown) => void,
): Disposable {
  const stop = new AbortController();
  void (async () => {
    while (!stop.signal.aborted) {
      let failed = false;
      await work().catch((error: unknown) => {
        failed = true;
        if (!stop.signal.aborted) onError(error);
      });
      await sleep(failed ? Math.max(ms, 100) : ms, undefined, { signal: stop.signal }).catch(() => {});
    }
  })();
  return { [Symbol.dispose]: () => stop.abort() };
}
