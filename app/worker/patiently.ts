import { SECOND, sleep } from "../../queue/clock.ts";
import type { Services } from "./services.ts";

const TRIES = 8;

/** Repeats a read through an outage or a rate limit. A live run has more to lose by failing than by waiting. */
export async function patiently<Value>(
  read: () => Promise<Value>,
  { channel, clock }: Services,
  signal: AbortSignal,
): Promise<Value> {
  for (let tries = 1; ; tries++) {
    try {
      return await read();
    } catch (error) {
      const waitMs = channel.retryAfter?.(error);
      if (waitMs === undefined || tries >= TRIES) throw error;
      await sleep(clock, waitMs || SECOND * 2 ** tries, signal);
    }
  }
}
