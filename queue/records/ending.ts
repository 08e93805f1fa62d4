import { z } from "zod";

export const Ending = z.discriminatedUnion("kind", [
  /** The model finished. `text` is its last message and may be empty. */
  z.object({ kind: z.literal("answered"), text: z.string() }),
  z.object({ kind: z.literal("limit"), limit: z.enum(["time", "turns", "cost"]) }),
  /** `reason` is a sentence for the thread. */
  z.object({ kind: z.literal("failed"), reason: z.string() }),
]);
export type Ending = z.infer<typeof Ending>;
