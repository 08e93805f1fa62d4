import { EventEmitter } from "node:events";
import { Queue } from "bullmq";
import type { Redis } from "ioredis";
import { z } from "zod";
import { DAY, SECOND } from "./clock.ts";
import { LeaseLostError } from "./errors.ts";
import { keys, PREFIX } from "./keys.ts";
import { Lease } from "./lease.ts";
import { postCommands } from "./outbox.ts";
import type { Ending } from "./records/ending.ts";
import type { Content } from "./records/post.ts";
import type { Request } from "./records/request.ts";
import { Run, runIdOf } from "./records/run.ts";
import type { Thread } from "./records/thread.ts";
import { REMEMBER_MS } from "./requests.ts";
import { script } from "./script.ts";

export const WAKE_UPS = "runs";
const OFFER_PAUSE_MS = 2 * SECOND;
const KEEP_MS = 30 * DAY;

const admit = script("admit", z.number());
const once = script("once", z.null());
const claim = script("claim", z.tuple([z.number(), z.string()]).nullable());
const end = script("end", z.string().nullable());
const sweep = script("sweep", z.array(z.string()));

/**
 * A run's life in Redis: admitted, live, claimed, ended. Each step is atomic and safe to repeat.
 * It emits `post` when this process has put something in a thread's outbox.
 */
export class Runs extends EventEmitter<{ post: [Thread] }> implements AsyncDisposable {
  readonly #redis: Redis;
  readonly #wakeUps: Queue;

  constructor(redis: Redis) {
    super();
    this.#redis = redis;
    this.#wakeUps = new Queue(WAKE_UPS, { connection: redis, prefix: PREFIX });
    this.#wakeUps.on("error", () => {});
  }

  /** Starts the run, or lines it up behind its lane's live one. */
  async admit(run: Run, posts: Content[]): Promise<void> {
    const isLive = await admit(
      this.#redis,
      [keys.run(run.id), keys.lane(run.lane), keys.live],
      [run.id, JSON.stringify(run)],
      postCommands(run.id, run.request.thread, posts),
    );
    this.emit("post", run.request.thread);
    if (isLive) await this.#offer(run.id);
  }

  /** Answers a request without a run. */
  async answer(request: Request, posts: Content[]): Promise<void> {
    const commands = postCommands(runIdOf(request), request.thread, posts);
    await once(this.#redis, [keys.answered(request.id)], [REMEMBER_MS], commands);
    this.emit("post", request.thread);
  }

  async claim(id: string, leaseMs: number): Promise<Lease | undefined> {
    const claimed = await claim(this.#redis, [keys.run(id), keys.live], [id, leaseMs]);
    if (!claimed) return undefined;
    const [token, record] = claimed;
    const run = Run.parse(JSON.parse(record));
    return new Lease(this.#redis, run, token, leaseMs, () => this.emit("post", run.request.thread));
  }

  /** Records the ending, fills the outbox and frees the lane, all or nothing. */
  async end({ run, token }: Lease, ending: Ending, posts: Content[]): Promise<void> {
    const kept = [keys.run, keys.session, keys.events, keys.facts].map((key) => key(run.id));
    const following = await end(
      this.#redis,
      [keys.run(run.id), keys.lane(run.lane), keys.live],
      [token, run.id, JSON.stringify(ending)],
      [
        ...postCommands(run.id, run.request.thread, posts),
        ["DEL", keys.calls(run.id)],
        ...kept.map((key) => ["PEXPIRE", key, KEEP_MS]),
      ],
    );
    if (following === null) throw new LeaseLostError(run.id);
    this.emit("post", run.request.thread);
    if (following) await this.#offer(following);
  }

  /** Offers again each live run whose lease has run out or whose wake-up was lost. */
  async sweep(): Promise<void> {
    const ids = await sweep(this.#redis, [keys.live], [OFFER_PAUSE_MS]);
    await Promise.all(ids.map((id) => this.#offer(id)));
  }

  async #offer(id: string): Promise<void> {
    await this.#wakeUps.add(id, {}, { jobId: `run-${id}`, removeOnComplete: true, removeOnFail: true });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#wakeUps.close();
  }
}
