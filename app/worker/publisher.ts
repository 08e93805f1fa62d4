import type { Logger } from "pino";
import { ringAlarms } from "../../queue/alarms.ts";
import { MINUTE, SECOND } from "../../queue/clock.ts";
import { type Delivery, Outbox } from "../../queue/outbox.ts";
import type { Post } from "../../queue/records/post.ts";
import { repeat } from "../../queue/repeat.ts";
import { RequestQueue } from "../../queue/requests.ts";
import { type Attempt, type Outcome, REQUEST_TIMEOUT_MS } from "../channels/channel.ts";
import type { Services } from "./services.ts";

/** Longer than a write can be in flight, so that whoever takes over and looks will see it. */
const HOLD_MS = REQUEST_TIMEOUT_MS + 5 * SECOND;
const LONGEST_WAIT_MS = 5 * MINUTE;
/** About a day at the longest wait. */
const MOST_TRIES = 300;

/** Empties the outbox: each thread's posts in order, and threads side by side. */
export class Publisher implements AsyncDisposable {
  readonly #services: Services;
  readonly #outbox: Outbox;
  readonly #requests: RequestQueue;
  readonly #log: Logger;
  readonly #serving = new Set<Promise<void>>();
  readonly #looking = new DisposableStack();

  constructor(services: Services) {
    const { redis, signals, log } = services;
    this.#services = services;
    this.#outbox = new Outbox(redis);
    this.#requests = new RequestQueue(redis);
    this.#log = log;
    const sweep = async () => (await this.#outbox.dueThreads()).forEach((thread) => this.serve(thread));
    this.#looking.use(
      repeat(SECOND / 2, sweep, (error) => log.warn({ err: error }, "Cannot read the outbox")),
    );
    const ring = () => ringAlarms(redis, this.#requests, services.clock.now());
    this.#looking.use(
      repeat(SECOND / 2, ring, (error) => log.warn({ err: error }, "Cannot ring the alarms")),
    );
    this.#looking.use(signals.on("post", (thread) => this.serve(thread)));
  }

  /** Starts on a thread now, without waiting for the next sweep. */
  serve(thread: string): void {
    const serving = this.#drain(thread)
      .catch((error: unknown) => this.#log.warn({ err: error, thread }, "Publishing failed"))
      .finally(() => this.#serving.delete(serving));
    this.#serving.add(serving);
  }

  async #drain(thread: string): Promise<void> {
    for (let delivery; (delivery = await this.#outbox.take(thread, HOLD_MS));) await this.#deliver(delivery);
  }

  async #deliver(delivery: Delivery): Promise<void> {
    const { post, tries } = delivery;
    const outcome = await this.#publish(post, {
      isRetry: tries > 1 || post.retried === true,
      receipt: (kind, key, name = post.name) => this.#outbox.receipt(name, kind, key),
      async confirm() {
        if (!(await delivery.hold(HOLD_MS))) throw new Error("Another worker has taken the thread over.");
      },
    });
    if (outcome.kind === "delivered") return delivery.delivered(outcome.receipt);

    this.#log.warn({ post: post.name, kind: post.content.kind, tries, outcome }, "A post was not delivered");
    if (outcome.kind === "refused" || tries >= MOST_TRIES) return delivery.refused(outcome.reason);
    // A write can land after its request has failed, and we must not look for it before then. A reaction can be repeated.
    const settleMs = post.content.kind === "reaction" ? 0 : this.#services.config.settleSeconds * SECOND;
    await delivery.hold(
      outcome.waitMs ?? Math.max(settleMs, Math.min(LONGEST_WAIT_MS, (SECOND / 4) * 2 ** tries)),
    );
  }

  async #publish(post: Post, attempt: Attempt): Promise<Outcome> {
    const { channel, publishToSlack } = this.#services;
    if (post.content.kind === "slack") {
      return (
        publishToSlack?.(post, attempt) ?? { kind: "refused", reason: "This worker has no SLACK_BOT_TOKEN." }
      );
    }
    if (post.content.kind !== "request") return channel.publish(post, attempt);
    await this.#requests.add(post.content.request);
    return { kind: "delivered", receipt: { id: 0, url: "" } };
  }

  /** Finishes the threads that are being served. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#looking.dispose();
    await Promise.all(this.#serving);
    await this.#requests[Symbol.asyncDispose]();
  }
}
