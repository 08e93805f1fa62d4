import { z } from "zod";
import { Origin } from "./request.ts";
import { Thread } from "./thread.ts";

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

/** What to post. Bodies are finished Markdown. One of each kind may be posted under one name. */
export const Content = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("reaction"), origin: Origin }),
  z.object({
    kind: z.literal("comment"),
    body: z.string(),
    /** Posts into the review thread that starts with this comment. */
    replyTo: z.number().optional(),
    /** Starts with a link to the pull request that was opened under the same name. */
    announcesPull: z.boolean().optional(),
  }),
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
export type Content = z.infer<typeof Content>;

export const Post = z.object({
  v: z.literal(1),
  /** Shared by posts that belong together; usually the run's id. */
  name: z.string(),
  thread: Thread,
  content: Content,
});
export type Post = z.infer<typeof Post>;

export function postId(name: string, kind: Content["kind"]): string {
  return `${name}-${kind}`;
}

/** Where a post landed. */
export const Receipt = z.object({ id: z.number(), url: z.string() });
export type Receipt = z.infer<typeof Receipt>;
