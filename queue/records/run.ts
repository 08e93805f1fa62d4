import { createHash } from "node:crypto";
import { z } from "zod";
import { Request } from "./request.ts";
import { Rights } from "./thread.ts";

export const Effort = z.enum(["low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof Effort>;

export const Budget = z.object({ minutes: z.number(), dollars: z.number() });
export type Budget = z.infer<typeof Budget>;

/** An admitted request, with every choice made. It never changes afterwards. */
export const Run = z.object({
  v: z.literal(1),
  id: z.string(),
  /** Runs of one lane go one at a time, in order. */
  lane: z.string(),
  request: Request,
  /** The requester's rights at admission. */
  rights: Rights,
  preset: z.string(),
  /** The requester's words, without the handle and directives. */
  task: z.string(),
  model: z.string(),
  effort: Effort.optional(),
  budget: Budget,
  admittedAt: z.number(),
});
export type Run = z.infer<typeof Run>;

/** Derived from the request, so that admitting it twice names the same run. */
export function runIdOf(request: Request): string {
  return createHash("sha256").update(request.id).digest("hex").slice(0, 16);
}
