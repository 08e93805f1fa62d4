import { z } from "zod";

export const ReachTrigger = z.discriminatedUnion("kind", [
  /** An issue was opened. */
  z.object({ kind: z.literal("triage") }),
  /** Someone answered what may be a post of ours. `rootId` is set for a comment in a review thread. */
  z.object({
    kind: z.literal("correction"),
    id: z.number(),
    rootId: z.number().optional(),
    text: z.string(),
    /** It holds a mention, which is answered as a request of its own. */
    mentioned: z.boolean().optional(),
  }),
]);
