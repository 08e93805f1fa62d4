import type { Redis } from "ioredis";
import { z } from "zod";
import { SECOND } from "./clock.ts";
import { commandsOf, type Effects } from "./effects.ts";
import { LeaseLostError } from "./errors.ts";
import { keys } from "./keys.ts";
import { Lease } from "./lease.ts";
import { type Ending, Stop } from "./records/ending.ts";
import type { Content } from "./records/post.ts";
import type { Request } from "./records/request.ts";
import { Run, runIdOf, Slot } from "./records/run.ts";
import { REMEMBER_MS } from "./requests.ts";
import { script } from "./script.ts";

/** The most unfinished runs, waiting or live. */
export const QUEUE_BOUND = { repository: 500, all: 10_000 };
const HEAD_START_MS = 2 * SECOND;

const admit = script("admit", z.number());
const once = script("once", z.null());
const announce = script("announce", z.null());
const claim = script("claim", z.tuple([z.number(), z.string(), Slot]).nullable());
const stop = script("stop", z.number());
const absorb = script("absorb", z.number());
const end = script("end", z.number());

export interface Claimant {
  /** Workers that share a data directory, and so can reach each other's boxes, share this. */
  host: string;
  /** The kinds of slot that it has free. */
  slots: Slot[];
  /** Runs that it is driving already. */
  own: Iterable<string>;
  leaseMs: number;
}

export interface Unfinished {
  run: Run;
  /** A worker has claimed it. */
  begun: boolean;
  stop: Stop | undefined;
}

/** A run's life in Redis: admitted, live, claimed, ended. Each step is atomic and safe to repeat. */
export class Runs {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Starts the run, or lines it up behind its lane's live one. False if the queue is full. */
  async admit(run: Run, ...effects: Effects[]): Promise<boolean> {
    const { thread } = run.request;
    const args = [
      run.id,
      JSON.stringify(run),
      run.lane,
      run.slot,
      thread.repo.id,
      QUEUE_BOUND.repository,
      QUEUE_BOUND.all,
    ];
    return (await admit(this.#redis, [keys.run(run.id)], args, commandsOf(run.id, thread, ...effects))) === 1;
  }

  /** Answers a request without a run, once. */
  async answer(request: Request, posts: Content[]): Promise<void> {
    const commands = commandsOf(runIdOf(request), request.thread, { posts });
    await once(this.#redis, [keys.answered(request.id)], [REMEMBER_MS], commands);
  }

  /** Posts, once, if the run has not begun. */
  async announce(run: Run, posts: Content[]): Promise<void> {
    await announce(this.#redis, [keys.run(run.id)], [], commandsOf(run.id, run.request.thread, { posts }));
  }

  /** The lease on the run whose turn it is. That may be one whose last lease ran out or was given up. */
  async claim({ host, slots, own, leaseMs }: Claimant): Promise<Lease | undefined> {
    const owned = JSON.stringify(Object.fromEntries(Array.from(own, (id) => [id, true])));
    const claimed = await claim(
      this.#redis,
      [keys.paused],
      [leaseMs, host, HEAD_START_MS, JSON.stringify(slots), owned],
    );
    if (!claimed) return undefined;
    const [token, record, slot] = claimed;
    return new Lease(this.#redis, { ...Run.parse(JSON.parse(record)), slot }, token, leaseMs);
  }

  /** A lane's unfinished runs. The first is live, and the rest are its inbox. */
  async inLane(lane: string): Promise<Unfinished[]> {
    const ids = await this.#redis.lrange(keys.lane(lane), 0, -1);
    const rows = await Promise.all(ids.map((id) => this.#redis.hmget(keys.run(id), "run", "token", "stop")));
    return rows.flatMap(([run, token, asked]) =>
      run
        ? [
            {
              run: Run.parse(JSON.parse(run)),
              begun: token !== null,
              stop: asked ? Stop.parse(JSON.parse(asked)) : undefined,
            },
          ]
        : [],
    );
  }

  /** False if the run has ended already. One that has not begun ends without a slot, a box or a model call. */
  async stop(id: string, asked: Stop): Promise<boolean> {
    return (
      (await stop(this.#redis, [keys.run(id)], [id, JSON.stringify(asked), asked.how === "now" ? 1 : 0])) ===
      1
    );
  }

  /** While paused, no new run begins. Requests are still taken, and runs that have begun go on. */
  async setPaused(paused: boolean): Promise<void> {
    await (paused ? this.#redis.set(keys.paused, 1) : this.#redis.del(keys.paused));
  }

  async isPaused(): Promise<boolean> {
    return (await this.#redis.exists(keys.paused)) === 1;
  }

  /** How many unfinished runs a worker holds, and how many wait for a slot or for their lane. */
  async depth(): Promise<{ running: number; waiting: number }> {
    const [running, all] = await Promise.all([
      this.#redis.zcount(keys.live, "-inf", "(+inf"),
      this.#redis.hget(keys.unfinished, "all"),
    ]);
    return { running, waiting: Math.max(0, Number(all) - running) };
  }

  /** Ends a waiting run that the lease's run has read. */
  async absorb({ run, token }: Lease, read: Run, ...effects: Effects[]): Promise<void> {
    const args = [token, read.id, JSON.stringify({ kind: "steered", into: run.id } satisfies Ending)];
    const commands = commandsOf(read.id, read.request.thread, ...effects);
    if (!(await absorb(this.#redis, [keys.run(run.id)], args, commands))) throw new LeaseLostError(run.id);
  }

  /** Records the ending, fills the outbox and frees the lane, all or nothing. */
  async end({ run, token }: Lease, ending: Ending, ...effects: Effects[]): Promise<void> {
    const commands = commandsOf(run.id, run.request.thread, ...effects, {
      commands: [["DEL", keys.calls(run.id), keys.blobs(run.id)]],
    });
    if (!(await end(this.#redis, [keys.run(run.id)], [token, run.id, JSON.stringify(ending)], commands))) {
      throw new LeaseLostError(run.id);
    }
  }
}
