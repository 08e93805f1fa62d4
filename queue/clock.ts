import { until } from "./until.ts";

/** Time as a dependency, so that tests can move it. Leases use Redis's clock, which all workers share. */
export interface Clock {
  now(): number;
  /** Calls `fire` once after `ms`, unless the result is disposed first. */
  after(ms: number, fire: () => void): Disposable;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, fire) {
    // A timer alone is no reason for the process to stay.
    const timer = setTimeout(fire, ms).unref();
    return { [Symbol.dispose]: () => clearTimeout(timer) };
  },
};

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export async function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  const woken = Promise.withResolvers<void>();
  using _ = clock.after(ms, woken.resolve);
  await until(woken.promise, signal);
}
