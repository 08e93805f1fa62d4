import { hostname } from "node:os";
import type { Redis } from "ioredis";
import { z } from "zod";
import { SECOND } from "./clock.ts";
import { keys } from "./keys.ts";
import { repeat } from "./repeat.ts";

const BEAT_MS = 2 * SECOND;
const GONE_AFTER_MS = 10 * SECOND;

const Heartbeat = z.object({
  name: z.string(),
  host: z.string(),
  backend: z.string(),
  slots: z.number(),
  busy: z.number(),
  at: z.number(),
});
export type Heartbeat = z.infer<typeof Heartbeat>;

const timeOn = async (redis: Redis) => Number((await redis.time())[0]) * SECOND;

/** Tells the operator's pages that this worker lives. Nothing about a run depends on it. */
export function keepHeartbeat(redis: Redis, describe: () => Omit<Heartbeat, "name" | "at">): Disposable {
  const name = `${hostname()}/${process.pid}`;
  const beat = async () =>
    redis.hset(keys.workers, name, JSON.stringify({ ...describe(), name, at: await timeOn(redis) }));
  const beating = repeat(BEAT_MS, beat, () => {});
  return {
    [Symbol.dispose]() {
      beating[Symbol.dispose]();
      redis.hdel(keys.workers, name).catch(() => {});
    },
  };
}

export async function liveWorkers(redis: Redis): Promise<Heartbeat[]> {
  const [now, stored] = await Promise.all([timeOn(redis), redis.hvals(keys.workers)]);
  const { alive = [], gone = [] } = Object.groupBy(
    stored.map((beat) => Heartbeat.parse(JSON.parse(beat))),
    ({ at }) => (now - at < GONE_AFTER_MS ? "alive" : "gone"),
  );
  if (gone.length > 0) await redis.hdel(keys.workers, ...gone.map(({ name }) => name));
  return alive;
}
