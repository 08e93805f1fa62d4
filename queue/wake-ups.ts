import { randomUUID } from "node:crypto";
import { Worker } from "bullmq";
import type { Redis } from "ioredis";
import { PREFIX } from "./keys.ts";
import { QUICK_RECOVERY } from "./requests.ts";
import { WAKE_UPS } from "./runs.ts";

/** Offers of runs, taken one at a time so that a worker with no free slot takes none. */
export class WakeUps implements AsyncDisposable {
  readonly #worker: Worker;

  constructor(redis: Redis) {
    this.#worker = new Worker(WAKE_UPS, null, { connection: redis, prefix: PREFIX, ...QUICK_RECOVERY });
    this.#worker.on("error", () => {});
  }

  /** Waits a few seconds for an offer and lets `claim` act on it. The job ends there: the lease owns the run. */
  async take(claim: (runId: string) => Promise<void>): Promise<void> {
    await this.#worker.startStalledCheckTimer();
    const token = randomUUID();
    const job = await this.#worker.getNextJob(token);
    if (!job) return;
    await claim(job.name);
    await job.moveToCompleted(null, token, false);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#worker.close(true);
  }
}
