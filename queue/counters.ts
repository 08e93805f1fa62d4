import type { Redis } from "ioredis";
import { HOUR } from "./clock.ts";
import { keys } from "./keys.ts";
import type { Run } from "./records/run.ts";

/** For all of an installation's runs. GitHub allows it 500 writes an hour, and answers must come first. */
const STATUS_WRITES_PER_HOUR = 120;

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

export async function mayWriteStatus(redis: Redis, { request }: Run, now: number): Promise<boolean> {
  const count = await countInWindow(redis, `status:${request.thread.repo.installationId}`, HOUR, now);
  return count <= STATUS_WRITES_PER_HOUR;
}
