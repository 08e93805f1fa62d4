import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import { z } from "zod";
import { DAY } from "./clock.ts";
import { keys } from "./keys.ts";
import { type Content, lineOf, Post, postId, Receipt } from "./records/post.ts";
import type { Thread } from "./records/thread.ts";
import { type Command, script } from "./script.ts";
import { signalCommand } from "./signals.ts";

const KEEP_RECEIPT_MS = 30 * DAY;
const KEEP_UNDELIVERABLE = 1000;

const due = script("outbox-due", z.array(z.string()));
const take = script("outbox-take", z.tuple([z.string(), z.number()]).nullable());
const hold = script("outbox-hold", z.number());
const retry = script("outbox-retry", z.number());
const settle = script("outbox-settle", z.number());

/** The commands that fill a thread's outbox, for a script to apply in the same step as their cause. */
export function postCommands(name: string, thread: Thread, contents: Content[]): Command[] {
  return contents.flatMap((content) => enqueue({ v: 1, name, thread, content, at: Date.now() }));
}

function enqueue(post: Post): Command[] {
  const line = lineOf(post);
  return [
    ["RPUSH", keys.outbox(line), JSON.stringify(post)],
    ["ZADD", keys.outboxDue, "NX", 0, line],
    signalCommand("post", line),
  ];
}

const Undeliverable = z.object({ post: Post, reason: z.string() });
export type Undeliverable = z.infer<typeof Undeliverable>;

/** A thread's first post, in the hands of the thread's only publisher. */
export interface Delivery {
  post: Post;
  /** 1 the first time. After that, an earlier try may have landed. */
  tries: number;
  /** Keeps every publisher off the thread for `ms` from now. False if the post is no longer ours. */
  hold(ms: number): Promise<boolean>;
  delivered(receipt: Receipt): Promise<void>;
  /** Sets the post aside, so that those behind it can go. */
  refused(reason: string): Promise<void>;
}

export class Outbox {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Threads that have a post ready and no publisher. */
  dueThreads(): Promise<string[]> {
    return due(this.#redis, [keys.outboxDue], []);
  }

  async take(thread: string, holdMs: number): Promise<Delivery | undefined> {
    const redis = this.#redis;
    const threadKeys = [keys.outbox(thread), keys.publisher(thread), keys.outboxDue];
    const owner = [thread, randomUUID()];
    const taken = await take(redis, threadKeys, [...owner, holdMs]);
    if (!taken) return undefined;

    const post = Post.parse(JSON.parse(taken[0]));
    const receiptKey = keys.receipt(postId(post.name, post.content));
    const finish = async (...commands: Command[]) => {
      await settle(redis, threadKeys, owner, commands);
    };
    return {
      post,
      tries: taken[1],
      hold: async (ms) => (await hold(redis, threadKeys, [...owner, Math.ceil(ms)])) === 1,
      delivered: (receipt) => finish(["SET", receiptKey, JSON.stringify(receipt), "PX", KEEP_RECEIPT_MS]),
      refused: (reason) =>
        finish(
          ["LPUSH", keys.undeliverable, JSON.stringify({ post, reason })],
          ["LTRIM", keys.undeliverable, 0, KEEP_UNDELIVERABLE - 1],
        ),
    };
  }

  /** How many posts wait to go to GitHub, and the age of the oldest. */
  async backlog(): Promise<{ posts: number; oldestMs: number }> {
    const lines = (await this.#redis.zrange(keys.outboxDue, 0, -1)).filter(
      (line) => !line.endsWith("-slack"),
    );
    const waiting = await Promise.all(
      lines.map((line) =>
        Promise.all([this.#redis.llen(keys.outbox(line)), this.#redis.lindex(keys.outbox(line), 0)]),
      ),
    );
    const ages = waiting.map(([, first]) => (first ? Date.now() - Post.parse(JSON.parse(first)).at : 0));
    return { posts: waiting.reduce((sum, [count]) => sum + count, 0), oldestMs: Math.max(0, ...ages) };
  }

  /** Posts that were refused for good, newest first. */
  async undeliverable(): Promise<Undeliverable[]> {
    return (await this.#redis.lrange(keys.undeliverable, 0, -1)).map((stored) =>
      Undeliverable.parse(JSON.parse(stored)),
    );
  }

  /** Puts undeliverable posts back in their lines, oldest first: those with this name, or all. Returns how many. */
  async retry(name?: string): Promise<number> {
    let count = 0;
    for (const stored of (await this.#redis.lrange(keys.undeliverable, 0, -1)).toReversed()) {
      const { post } = Undeliverable.parse(JSON.parse(stored));
      if (name !== undefined && post.name !== name) continue;
      count += await retry(this.#redis, [keys.undeliverable], [stored], enqueue({ ...post, retried: true }));
    }
    return count;
  }

  async receipt(name: string, kind: Content["kind"], key?: string): Promise<Receipt | undefined> {
    const stored = await this.#redis.get(keys.receipt(postId(name, { kind, key })));
    return stored ? Receipt.parse(JSON.parse(stored)) : undefined;
  }
}
