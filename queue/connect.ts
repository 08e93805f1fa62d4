import { Redis, type RedisOptions } from "ioredis";
import type { Logger } from "pino";
import { checkRedis } from "./check-redis.ts";
import { SECOND } from "./clock.ts";
import { messageOf, SetupError } from "./errors.ts";

const manners = {
  /** Commands wait for Redis to come back. For work that is already ours. */
  patient: { maxRetriesPerRequest: null },
  /** Commands fail at once while Redis is away. For intake, whose caller can try again. */
  impatient: { maxRetriesPerRequest: 0, enableOfflineQueue: false, commandTimeout: 5 * SECOND },
} satisfies Record<string, RedisOptions>;

/** `address` is a `redis://` or `rediss://` URL, or the path of a socket. */
export async function connect(address: string, manner: keyof typeof manners, log: Logger): Promise<Redis> {
  const redis = new Redis(address, {
    ...manners[manner],
    lazyConnect: true,
    retryStrategy: (tries) => Math.min(tries * 50, SECOND),
  });
  let fault: unknown;
  redis.on("ready", () => (fault = undefined));
  redis.on("error", (error) => {
    if (!fault) log.warn({ err: error }, "Redis is unreachable");
    fault = error;
  });
  try {
    await redis.connect();
  } catch (error) {
    redis.disconnect();
    throw new SetupError(`Cannot reach Redis: ${messageOf(fault ?? error)}. Check SWITCHBOARD_REDIS_URL.`);
  }
  await checkRedis(redis).catch((error: unknown) => {
    redis.disconnect();
    throw error;
  });
  return redis;
}
