import { promisify } from "node:util";
import { zstdCompress } from "node:zlib";
import type { Redis } from "ioredis";
import { z } from "zod";
import { DAY } from "./clock.ts";
import { keys } from "./keys.ts";
import { readParts } from "./ledger.ts";
import { Runs } from "./runs.ts";
import { script } from "./script.ts";
import { signal } from "./signals.ts";

const archive = script("archive", z.null());
const forget = script("forget", z.null());

export interface Retention {
  days: number;
  megabytes: number;
}

/** Compresses the records of runs that have ended, and deletes those that are too old or, oldest first, over the budget. */
export async function tidyHistory(redis: Redis, { days, megabytes }: Retention, now: number): Promise<void> {
  for (const id of await redis.zrange(keys.ended, 0, 199)) {
    const packed = await promisify(zstdCompress)(JSON.stringify(await readParts(redis, id)));
    const parts = [keys.session, keys.events, keys.facts].map((key) => key(id));
    await archive(
      redis,
      [keys.run(id), keys.kept(id), keys.ended, keys.archived, keys.archivedBytes],
      [id, packed, now],
      [["DEL", ...parts]],
    );
  }
  for (;;) {
    const [[oldest, archivedAt], bytes] = await Promise.all([
      redis.zrange(keys.archived, 0, 0, "WITHSCORES"),
      redis.get(keys.archivedBytes),
    ]);
    if (!oldest || (Number(archivedAt) > now - days * DAY && Number(bytes) <= megabytes * 2 ** 20)) return;
    await forgetRun(redis, oldest);
  }
}

async function forgetRun(redis: Redis, id: string): Promise<void> {
  const parts = [keys.run, keys.session, keys.events, keys.facts, keys.kept].map((key) => key(id));
  await forget(
    redis,
    [keys.run(id), keys.ended, keys.archived, keys.archivedBytes],
    [id],
    [["DEL", ...parts]],
  );
}

/**
 * Deletes a repository's finished runs, its documents and its undeliverable posts.
 * Runs that have not ended are stopped, and counted in `stopping`: purge again once they are gone.
 */
export async function purgeRepository(
  redis: Redis,
  repoId: number,
): Promise<{ runs: number; stopping: number }> {
  const counts = { runs: 0, stopping: 0 };
  const runs = new Runs(redis);
  for await (const found of redis.scanStream({ match: keys.run("?".repeat(16)), count: 1000 })) {
    for (const key of z.array(z.string()).parse(found)) {
      if (Number(await redis.hget(key, "repo")) !== repoId) continue;
      const id = key.slice(-16);
      const isLive = await runs.stop(id, { how: "now", by: "the operator" });
      if (!isLive) await forgetRun(redis, id);
      counts[isLive ? "stopping" : "runs"] += 1;
    }
  }
  for await (const found of redis.scanStream({ match: keys.doc(repoId, "*", "*"), count: 1000 })) {
    if (found.length > 0) await redis.del(found);
  }
  for (const stored of await redis.lrange(keys.undeliverable, 0, -1)) {
    if (JSON.parse(stored).post.thread.repo.id === repoId) await redis.lrem(keys.undeliverable, 1, stored);
  }
  await signal(redis, "purged", String(repoId));
  return counts;
}
