// The index of runs, for lists and charts. What names a repository or a person is under that repository's keys.
import type { Redis } from "ioredis";
import { z } from "zod";
import { DAY } from "./clock.ts";
import { keys, PREFIX } from "./keys.ts";
import { Repo } from "./records/thread.ts";
import type { Command } from "./script.ts";

/** Sorted set: `<repository id>:<run id>` by time of admission. */
const RUNS = `${PREFIX}:history`;
/** Sorted set: repository ids by the time of their last run. */
const REPOS = `${PREFIX}:history:repos`;
/** Set: the repositories that spent something on a day. */
const spendersKey = (day: string) => `${PREFIX}:history:spenders:${day}`;
const rowKey = (repoId: number, id: string) => keys.doc(repoId, "history", id);
const repoKey = (repoId: number) => keys.doc(repoId, "history", "repo");
const spendKey = (repoId: number, day: string) => keys.doc(repoId, "history-spend", day);
const BATCH = 500;

export const State = z.enum(["waiting", "running", "answered", "limit", "stopped", "failed", "steered"]);
export type State = z.infer<typeof State>;

export const Row = z.object({
  id: z.string(),
  repoId: z.number(),
  repo: z.string(),
  number: z.number(),
  title: z.string(),
  person: z.string(),
  preset: z.string(),
  model: z.string(),
  state: State,
  admittedAt: z.number(),
  ms: z.number().optional(),
  /** Null when the model's price is unknown. */
  dollars: z.number().nullable().optional(),
});
export type Row = z.infer<typeof Row>;

export const DIMENSIONS = ["repo", "person", "preset", "model"] as const;
export type Dimension = (typeof DIMENSIONS)[number];
export type Filter = Partial<Record<Dimension | "state", string>>;

const Spender = z.tuple([z.enum(["runs", "dollars", "unpriced"]), z.string(), z.string(), z.string()]);
/** An amount of one measure, for one day and one value of each dimension. */
export interface SpendLine extends Record<Dimension, string> {
  day: string;
  measure: z.infer<typeof Spender>[0];
  amount: number;
}

export const fullName = ({ owner, name }: Repo) => `${owner}/${name}`;
const dayOf = (time: number) => new Date(time).toISOString().slice(0, 10);

/** The `count` UTC days that end with `now`'s, oldest first. */
export function lastDays(count: number, now: number): string[] {
  return Array.from({ length: count }, (_, index) => dayOf(now - (count - 1 - index) * DAY));
}

export function matches(values: Filter, filter: Filter): boolean {
  return [...DIMENSIONS, "state" as const].every(
    (name) =>
      !filter[name] || !(name in values) || values[name]?.toLowerCase() === filter[name].toLowerCase(),
  );
}

export function rowCommands(row: Row, repo: Repo, keepDays: number): Command[] {
  const keepMs = Math.ceil(keepDays * DAY);
  return [
    ["SET", rowKey(repo.id, row.id), JSON.stringify(row), "PX", keepMs],
    ["SET", repoKey(repo.id), JSON.stringify(repo), "PX", keepMs],
    ["ZADD", RUNS, row.admittedAt, `${repo.id}:${row.id}`],
    ["ZADD", REPOS, "GT", row.admittedAt, repo.id],
    ...[RUNS, REPOS].map((key): Command => ["ZREMRANGEBYSCORE", key, "-inf", row.admittedAt - keepMs]),
  ];
}

export function spendCommands(row: Row, now: number, keepDays: number): Command[] {
  const day = dayOf(now);
  const key = spendKey(row.repoId, day);
  const add = (measure: SpendLine["measure"], amount: number): Command => [
    "HINCRBYFLOAT",
    key,
    JSON.stringify([measure, row.person, row.preset, row.model]),
    amount,
  ];
  return [
    add("runs", 1),
    row.dollars === null ? add("unpriced", 1) : add("dollars", row.dollars ?? 0),
    ["SADD", spendersKey(day), row.repoId],
    ...[key, spendersKey(day)].map((one): Command => ["PEXPIRE", one, Math.ceil(keepDays * DAY)]),
  ];
}

export class History {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  /** Repositories that have runs, the most recently active first. */
  async repos(): Promise<Repo[]> {
    const ids = await this.#redis.zrevrange(REPOS, 0, -1);
    return this.#readAll(Repo, ids.map(Number).map(repoKey));
  }

  async repo(id: number): Promise<Repo | undefined> {
    return (await this.#readAll(Repo, [repoKey(id)]))[0];
  }

  /** The runs of `repos`, newest first, starting after the row whose `cursorOf` is `after`. */
  async list(repos: Repo[], filter: Filter, count: number, after?: string): Promise<Row[]> {
    const wanted = new Set(
      repos.filter((repo) => matches({ repo: fullName(repo) }, filter)).map(({ id }) => id),
    );
    const rank = after ? await this.#redis.zrevrank(RUNS, after) : -1;
    if (rank === null || wanted.size === 0) return [];

    const found = new Map<string, Row>();
    for (let start = rank + 1; found.size < count; start += BATCH) {
      const members = await this.#redis.zrevrange(RUNS, start, start + BATCH - 1);
      if (members.length === 0) break;
      const rowKeys = members.flatMap((member) => {
        const [repoId, id = ""] = member.split(":");
        return wanted.has(Number(repoId)) ? [rowKey(Number(repoId), id)] : [];
      });
      // A repository that was renamed keeps its runs.
      for (const row of await this.#readAll(Row, rowKeys))
        if (matches(row, { ...filter, repo: undefined })) found.set(row.id, row);
    }
    return found.values().take(count).toArray();
  }

  rows(repoId: number, ids: string[]): Promise<Row[]> {
    return this.#readAll(
      Row,
      ids.map((id) => rowKey(repoId, id)),
    );
  }

  async spend(repos: Repo[], days: string[]): Promise<SpendLine[]> {
    const names = new Map(repos.map((repo) => [repo.id, fullName(repo)]));
    const read = async (day: string, repoId: number): Promise<SpendLine[]> => {
      const repo = names.get(repoId);
      if (!repo) return [];
      return Object.entries(await this.#redis.hgetall(spendKey(repoId, day))).map(([field, amount]) => {
        const [measure, person, preset, model] = Spender.parse(JSON.parse(field));
        return { day, repo, person, preset, model, measure, amount: Number(amount) };
      });
    };
    const ofDay = async (day: string) =>
      Promise.all((await this.#redis.smembers(spendersKey(day))).map((id) => read(day, Number(id))));
    return (await Promise.all(days.map(ofDay))).flat(2);
  }

  async #readAll<Value>(schema: z.ZodType<Value>, names: string[]): Promise<Value[]> {
    const stored = names.length > 0 ? await this.#redis.mget(names) : [];
    return stored.flatMap((one) => (one ? [schema.parse(JSON.parse(one))] : []));
  }
}

export const cursorOf = ({ repoId, id }: Row) => `${repoId}:${id}`;
