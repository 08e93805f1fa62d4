import { readFileSync } from "node:fs";
import type { Redis } from "ioredis";
import type { z } from "zod";

type Word = string | number | Buffer;
export type Command = readonly Word[];
type Defined = Record<string, ((...words: (Word | Word[])[]) => Promise<unknown>) | undefined>;

const read = (name: string) => readFileSync(new URL(`scripts/${name}.lua`, import.meta.url), "utf8");
const prelude = read("prelude");

/** A Lua file from `scripts/` as a function. `commands` are for the script to `apply` once its condition holds. */
export function script<Reply>(name: string, reply: z.ZodType<Reply>) {
  const lua = prelude + read(name);
  const method = `switchboard:${name}`;
  return async (redis: Redis, keys: string[], args: Word[], commands: Command[] = []): Promise<Reply> => {
    if (!(method in redis)) redis.defineCommand(method, { lua });
    const packed = commands.flatMap((command) => [command.length, ...command]);
    return reply.parse(await (redis as unknown as Defined)[method]?.(keys.length, keys, args, packed));
  };
}
