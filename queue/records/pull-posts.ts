import { z } from "zod";

export const InlineComment = z.object({
  path: z.string(),
  line: z.number(),
  startLine: z.number().optional(),
  body: z.string(),
});
export type InlineComment = z.infer<typeof InlineComment>;

export const CheckResult = z.object({
  conclusion: z.enum(["success", "failure", "action_required"]),
  title: z.string(),
  summary: z.string(),
});
export type CheckResult = z.infer<typeof CheckResult>;

/** Posts that only a pull request takes, or that make one. */
export const PullContent = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("review"),
    head: z.string(),
    body: z.string(),
    comments: z.array(InlineComment),
    /** The body with every finding in it, for when the inline comments are refused. */
    plainBody: z.string(),
  }),
  z.object({ kind: z.literal("check-started"), head: z.string() }),
  z.object({ kind: z.literal("check-ended"), head: z.string(), result: CheckResult }),
  z.object({
    kind: z.literal("pull"),
    branch: z.string(),
    base: z.string(),
    title: z.string(),
    body: z.string(),
  }),
]);
export type PullContent = z.infer<typeof PullContent>;
