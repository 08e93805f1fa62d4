import { z } from "zod";

export const Limit = z.enum(["time", "turns", "cost", "tokens", "person", "installation", "repeats"]);
export type Limit = z.infer<typeof Limit>;

/** `write-up` lets the model say where it got to. `now` kills the boxes. `reason` is for stops that code asked for. */
export const Stop = z.object({
  how: z.enum(["write-up", "now"]),
  by: z.string(),
  reason: z.string().optional(),
});
export type Stop = z.infer<typeof Stop>;

/** `text` is the model's last message, and may be empty. */
export const Ending = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("answered"), text: z.string() }),
  z.object({ kind: z.literal("limit"), limit: Limit, text: z.string() }),
  Stop.extend({ kind: z.literal("stopped"), text: z.string() }),
  /**
   * `reason` is a sentence for the thread. `blame` is what the provider would not take: the request or a follow-up,
   * on policy, or the session as a whole.
   */
  z.object({
    kind: z.literal("failed"),
    reason: z.string(),
    blame: z.enum(["request", "follow-up", "session"]).optional(),
  }),
  /** Another run took it up: the thread's live run read it as a follow-up, or it turned out to ask for a review. */
  z.object({ kind: z.literal("steered"), into: z.string() }),
]);
export type Ending = z.infer<typeof Ending>;
