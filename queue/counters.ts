import type { Redis } from "ioredis";
import { keys } from "./keys.ts";

/** Adds one to the count of the fixed window that `now` is in, and returns that count. */
export async function countInWindow(
  redis: Redis,
  name: string,
  windowMs: number,
  now: number,
): Promise<number> {
  const key = keys.counter(`${name}:${Math.floor(now / windowMs)}`);
  const [count] = await Promise.all([redis.incr(key), redis.pexpire(key, windowMs)]);
  return count;
}
