import type { Redis } from "ioredis";
import { z } from "zod";
import type { BoxKind } from "../../harness/sandbox/sandbox.ts";
import { keys } from "../../queue/keys.ts";
import { fact } from "../../queue/ledger.ts";

const BoxId = z.string().regex(/^[\da-f]+$/);

export const boxFact = (kind: BoxKind) => fact(`${kind}-box`, BoxId);
/** The last work box whose checkout was finished. */
export const filledFact = fact("filled-box", BoxId);
/** The key of the recipe that the work box has had, whether or not it worked. */
export const setUpFact = fact("set-up", z.string());
export const refusedFact = fact("refused-hosts", z.array(z.string()));

export async function boxesOfLiveRuns(redis: Redis): Promise<Set<string>> {
  const runs = await redis.zrange(keys.live, 0, "-1");
  const named = await Promise.all(
    runs.map((id) => redis.hmget(keys.facts(id), boxFact("agent").name, boxFact("work").name)),
  );
  return new Set(named.flat().flatMap((json) => (json ? [BoxId.parse(JSON.parse(json))] : [])));
}
