import { z } from "zod";
import { PullTrigger } from "./pull-triggers.ts";
import { ReachTrigger } from "./reach-triggers.ts";
import { Person, Thread } from "./thread.ts";

/** Where in its thread a mention was written. */
export const Origin = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("description") }),
  z.object({ kind: z.literal("comment"), id: z.number() }),
  z.object({ kind: z.literal("review"), id: z.number() }),
  z.object({
    kind: z.literal("review-comment"),
    id: z.number(),
    /** The first comment of the review thread, which is the only one that takes replies. */
    rootId: z.number(),
    /** The review that it was submitted with. */
    reviewId: z.number().optional(),
    path: z.string(),
    hunk: z.string(),
  }),
]);
export type Origin = z.infer<typeof Origin>;

export function originKey(origin: Origin): string {
  return origin.kind === "description" ? origin.kind : `${origin.kind}/${origin.id}`;
}

export const Trigger = z.discriminatedUnion("kind", [
  /** `before` and `after` are the text on either side of the handle. */
  z.object({ kind: z.literal("mention"), origin: Origin, before: z.string(), after: z.string() }),
  PullTrigger,
  ReachTrigger,
]);
export type Trigger = z.infer<typeof Trigger>;

/** Something that may start a run. Two requests with the same id are the same request. */
export const Request = z.object({
  v: z.literal(1),
  id: z.string(),
  thread: Thread,
  sender: Person,
  /** When it was made. */
  at: z.number(),
  /** The thread's opening as it stood then. */
  subject: z.object({ title: z.string(), body: z.string(), author: Person }),
  trigger: Trigger,
});
export type Request = z.infer<typeof Request>;
