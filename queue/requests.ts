import { Queue, Worker } from "bullmq";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import { DAY, SECOND } from "./clock.ts";
import { PREFIX } from "./keys.ts";
import { Request } from "./records/request.ts";
import { threadKey } from "./records/thread.ts";

const NAME = "requests";
const TRIES = 10;
/** Longer than GitHub allows a redelivery: 3 days, and 7 on Enterprise Server. */
export const REMEMBER_MS = 8 * DAY;

/** BullMQ's defaults would leave a dead worker's job untouched for 90 s, and fail it the second time. */
const QUICK_RECOVERY = { lockDuration: 5 * SECOND, stalledInterval: SECOND, maxStalledCount: 100 };

/** The way from intake to admission. */
export class RequestQueue implements AsyncDisposable {
  readonly #queue: Queue<Request>;

  constructor(redis: Redis) {
    this.#queue = new Queue(NAME, { connection: redis, prefix: PREFIX });
    // The connection logs its own faults.
    this.#queue.on("error", () => {});
  }

  /** De-duplicates and enqueues in one step. */
  async add(request: Request): Promise<void> {
    await this.#queue.add("request", request, {
      deduplication: { id: request.id, ttl: REMEMBER_MS },
      attempts: TRIES,
      backoff: { type: "custom" },
      removeOnComplete: true,
      removeOnFail: { count: 1000 },
    });
  }

  /** How many requests have not been through admission yet. */
  pending(): Promise<number> {
    return this.#queue.getJobCountByTypes("waiting", "active", "delayed");
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#queue.close();
  }
}

/** Hands each request to `admit`, which may see it more than once. If it throws, it is tried again later. */
export function consumeRequests(
  redis: Redis,
  log: Logger,
  admit: (request: Request, isLastTry: boolean) => Promise<void>,
  retryAfter: (error: unknown) => number | undefined,
): AsyncDisposable {
  // A thread's requests go one at a time, so that a `stop` does not overtake the request before it.
  const lastIn = new Map<string, Promise<unknown>>();
  const inOrder = (request: Request, isLastTry: boolean) => {
    const thread = request.thread.number ? threadKey(request.thread) : request.id;
    const admitted = Promise.resolve(lastIn.get(thread)).then(() => admit(request, isLastTry));
    const done: Promise<unknown> = admitted
      .catch(() => {})
      .then(() => lastIn.get(thread) === done && lastIn.delete(thread));
    lastIn.set(thread, done);
    return admitted;
  };
  const worker = new Worker(NAME, (job) => inOrder(Request.parse(job.data), job.attemptsMade + 1 >= TRIES), {
    connection: redis,
    prefix: PREFIX,
    concurrency: 32,
    settings: { backoffStrategy: (tries, _, error) => retryAfter(error) || (SECOND / 4) * 2 ** tries },
    ...QUICK_RECOVERY,
  });
  worker.on("error", (error) => log.debug({ err: error }, "The request queue reported a fault"));
  worker.on("failed", (job, error) => log.warn({ err: error, job: job?.id }, "Admission failed"));
  return { [Symbol.asyncDispose]: () => worker.close(redis.status !== "ready") };
}
