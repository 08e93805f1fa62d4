import type { Redis } from "ioredis";
import { z } from "zod";
import { keys } from "./keys.ts";
import type { Repo } from "./records/thread.ts";
import { type Command, script } from "./script.ts";

const swap = script("swap", z.number());

/** A kind of JSON document that outlives runs. Its schema must make one from `{}`. `keepMs` counts from the last write. */
export interface Doc<Value> {
  name: string;
  schema: z.ZodType<Value>;
  keepMs?: number;
}

/** Which document of its kind. All belong to a repository, and are purged with it. */
export interface DocId {
  repo: Pick<Repo, "id">;
  /** A thread's number, or any other name. */
  number?: number | string;
}

const keyOf = ({ name }: Doc<unknown>, { repo, number = "" }: DocId) =>
  keys.doc(repo.id, name, String(number));

/** Writes a document whatever it holds, as part of another atomic step. */
export function putCommand<Value>(doc: Doc<Value>, id: DocId, value: NoInfer<Value>): Command {
  return ["SET", keyOf(doc, id), JSON.stringify(value), ...(doc.keepMs ? ["PX", doc.keepMs] : [])];
}

export class Store {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async get<Value>(doc: Doc<Value>, id: DocId): Promise<Value> {
    return doc.schema.parse(JSON.parse((await this.#redis.get(keyOf(doc, id))) ?? "{}"));
  }

  /**
   * Replaces the document and applies `commands` in one step, starting over if someone else wrote first.
   * `change` may return nothing to leave it alone. Resolves to the document as it then stands.
   */
  async update<Value>(
    doc: Doc<Value>,
    id: DocId,
    change: (value: Value) => { value: NoInfer<Value>; commands?: Command[] } | undefined,
  ): Promise<Value> {
    for (const key = keyOf(doc, id); ;) {
      const stored = await this.#redis.get(key);
      const current = doc.schema.parse(JSON.parse(stored ?? "{}"));
      const changed = change(current);
      if (!changed) return current;
      const commands = [putCommand(doc, id, changed.value), ...(changed.commands ?? [])];
      if (await swap(this.#redis, [key], [stored ?? ""], commands)) return changed.value;
    }
  }
}
