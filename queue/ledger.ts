import { promisify } from "node:util";
import { zstdDecompress } from "node:zlib";
import type { Redis } from "ioredis";
import { z } from "zod";
import type { Clock } from "./clock.ts";
import { commandsOf, type Effects } from "./effects.ts";
import { keys } from "./keys.ts";
import type { Account, Lease } from "./lease.ts";
import { postCommands } from "./outbox.ts";
import { Ending } from "./records/ending.ts";
import { RecordedEvent, type RunEvent } from "./records/event.ts";
import type { Content } from "./records/post.ts";
import { Run } from "./records/run.ts";
import type { Command } from "./script.ts";

/** A named, typed value kept with a run, so that any later owner of the run can read it. */
export interface Fact<Value> {
  name: string;
  schema: z.ZodType<Value>;
}

export function fact<Value>(name: string, schema: z.ZodType<Value>): Fact<Value> {
  return { name, schema };
}

export interface Facts {
  get<Value>(fact: Fact<Value>): Value | undefined;
}

/** One part of a write to the ledger. */
export type Change =
  | { fact: Fact<unknown>; value: unknown }
  | { event: RunEvent }
  | { sessionLine: string }
  | { callId: string; result: string }
  | { post: Content }
  /** Deleted at the ending, unless its name starts with `keep:`. Null deletes it now. */
  | { blob: string; data: Buffer | null }
  | { effects: Effects };

export function setting<Value>(fact: Fact<Value>, value: NoInfer<Value>): Change {
  return { fact, value };
}

/** A run's record, as its lease holder writes it. */
export class Ledger implements Facts {
  readonly lease: Lease;
  readonly #clock: Clock;
  readonly #facts: Record<string, string>;
  readonly #redis: Redis;
  /** The calls that we have written. A first owner need not ask Redis about any other. */
  readonly #calls = new Set<string>();

  private constructor(redis: Redis, lease: Lease, clock: Clock, facts: Record<string, string>) {
    this.#redis = redis;
    this.lease = lease;
    this.#clock = clock;
    this.#facts = facts;
  }

  static async open(redis: Redis, lease: Lease, clock: Clock): Promise<Ledger> {
    return new Ledger(redis, lease, clock, await redis.hgetall(keys.facts(lease.run.id)));
  }

  get<Value>(fact: Fact<Value>): Value | undefined {
    return readFact(this.#facts, fact);
  }

  set<Value>(fact: Fact<Value>, value: NoInfer<Value>): Promise<void> {
    return this.write(setting(fact, value));
  }

  /** The fact's value, worked out and stored only if no owner of the run has done so yet. */
  async remember<Value>(fact: Fact<Value>, workOut: () => Promise<NoInfer<Value>>): Promise<Value> {
    const known = this.get(fact);
    if (known !== undefined) return known;
    const value = await workOut();
    await this.set(fact, value);
    return value;
  }

  /** Applies the changes together, or throws `LeaseLostError` and applies none. */
  async write(...changes: Change[]): Promise<void> {
    await this.lease.write(changes.flatMap((change) => this.#commandsFor(change)));
  }

  /** A tool call's stored result: null if the call is new, and empty if it began and never finished. */
  async callResult(callId: string): Promise<string | null> {
    if (this.lease.token === 1 && !this.#calls.has(callId)) return null;
    return this.#redis.hget(keys.calls(this.lease.run.id), callId);
  }

  reserve(accounts: Account[], amount: number, change: Change): ReturnType<Lease["reserve"]> {
    return this.lease.reserve(accounts, amount, this.#commandsFor(change));
  }

  /** The lines of pi's session. */
  session(): Promise<string[]> {
    return this.#redis.lrange(keys.session(this.lease.run.id), 0, -1);
  }

  async events(): Promise<RecordedEvent[]> {
    return (await this.#redis.lrange(keys.events(this.lease.run.id), 0, -1)).map(readEvent);
  }

  blob(name: string): Promise<Buffer | undefined> {
    return readBlob(this.#redis, this.lease.run.id, name);
  }

  #commandsFor(change: Change): Command[] {
    const { id, request } = this.lease.run;
    if ("sessionLine" in change) return [["RPUSH", keys.session(id), change.sessionLine]];
    if ("callId" in change) {
      this.#calls.add(change.callId);
      return [["HSET", keys.calls(id), change.callId, change.result]];
    }
    if ("post" in change) return postCommands(id, request.thread, [change.post]);
    if ("effects" in change) return commandsOf(id, request.thread, change.effects);
    if ("blob" in change) {
      const key = blobsKey(id, change.blob);
      return [change.data ? ["HSET", key, change.blob, change.data] : ["HDEL", key, change.blob]];
    }
    if ("event" in change) {
      return [["RPUSH", keys.events(id), JSON.stringify({ ...change.event, at: this.#clock.now() })]];
    }
    const value = JSON.stringify(change.value);
    this.#facts[change.fact.name] = value;
    return [["HSET", keys.facts(id), change.fact.name, value]];
  }
}

export interface RunRecord extends Facts {
  run: Run;
  ending: Ending | undefined;
  /** The lines of a pi session file. */
  session: string[];
  events: RecordedEvent[];
}

const Parts = z.object({
  session: z.array(z.string()),
  events: z.array(z.string()),
  facts: z.record(z.string(), z.string()),
});

/** The parts of a record that grow, wherever they are by now. */
export async function readParts(redis: Redis, id: string): Promise<z.infer<typeof Parts>> {
  // The compressed form is asked for last, so that a record is never missed while it moves there.
  const [session, events, facts, packed] = await Promise.all([
    redis.lrange(keys.session(id), 0, -1),
    redis.lrange(keys.events(id), 0, -1),
    redis.hgetall(keys.facts(id)),
    redis.hgetBuffer(keys.run(id), "packed"),
  ]);
  return packed
    ? Parts.parse(JSON.parse((await promisify(zstdDecompress)(packed)).toString()))
    : { session, events, facts };
}

/** A run's record, as anyone may read it. */
export async function readRun(redis: Redis, id: string): Promise<RunRecord | undefined> {
  const [[run, ending], { session, events, facts }] = await Promise.all([
    redis.hmget(keys.run(id), "run", "ending"),
    readParts(redis, id),
  ]);
  if (!run) return undefined;
  return {
    run: Run.parse(JSON.parse(run)),
    ending: ending ? Ending.parse(JSON.parse(ending)) : undefined,
    session,
    events: events.map(readEvent),
    get: (fact) => readFact(facts, fact),
  };
}

function readFact<Value>(facts: Record<string, string>, { name, schema }: Fact<Value>): Value | undefined {
  const stored = facts[name];
  return stored === undefined ? undefined : schema.parse(JSON.parse(stored));
}

const blobsKey = (id: string, name: string) => (name.startsWith("keep:") ? keys.kept(id) : keys.blobs(id));

export async function readBlob(redis: Redis, id: string, name: string): Promise<Buffer | undefined> {
  return (await redis.hgetBuffer(blobsKey(id, name), name)) ?? undefined;
}

const readEvent = (stored: string) => RecordedEvent.parse(JSON.parse(stored));
