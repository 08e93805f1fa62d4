import { z } from "zod";

/** What happens to a pull request. */
export const PullTrigger = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("push"), head: z.string() }),
]);
