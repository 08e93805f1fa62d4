import type { Redis } from "ioredis";
import { SetupError } from "./errors.ts";
import { keys } from "./keys.ts";

/** The format of all that we store. Raise it, with a migration here, when stored data changes shape. */
const FORMAT = 1;

/** Refuses a Redis that could lose our data, or that holds data from a later version. */
export async function checkRedis(redis: Redis): Promise<void> {
  // Hosted services hide CONFIG, but not INFO.
  const policy = /^maxmemory_policy:(\S+)/m.exec(await redis.info("memory"))?.[1] ?? "noeviction";
  if (policy !== "noeviction") {
    throw new SetupError(
      `Redis's maxmemory-policy is ${policy}, which would drop requests and runs. Set it to noeviction.`,
    );
  }
  await redis.set(keys.format, FORMAT, "NX");
  const format = Number(await redis.get(keys.format));
  if (format > FORMAT) {
    throw new SetupError(
      `This Redis holds data of format ${format}, from a later Switchboard. This one reads format ${FORMAT}. Upgrade it.`,
    );
  }
}
