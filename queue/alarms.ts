import type { Redis } from "ioredis";
import { PREFIX } from "./keys.ts";
import { Request } from "./records/request.ts";
import type { RequestQueue } from "./requests.ts";

const ALARMS = `${PREFIX}:alarms`;

/** Hands `request` to admission at the time `at`. Nothing is held meanwhile. */
export async function setAlarm(redis: Redis, request: Request, at: number): Promise<void> {
  await redis.zadd(ALARMS, at, JSON.stringify(request));
}

/** Any number of workers may do this at once: the queue takes each request once. */
export async function ringAlarms(redis: Redis, requests: RequestQueue, now: number): Promise<void> {
  for (const stored of await redis.zrangebyscore(ALARMS, "-inf", now, "LIMIT", 0, 100)) {
    await requests.add(Request.parse(JSON.parse(stored)));
    await redis.zrem(ALARMS, stored);
  }
}
