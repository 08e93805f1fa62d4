import { z } from "zod";
import { PullContent } from "./pull-posts.ts";
import { Origin, Request } from "./request.ts";
import { SlackContent } from "./slack.ts";
import { Thread, threadKey } from "./thread.ts";

const Kinds = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("reaction"), origin: Origin }),
  z.object({
    kind: z.literal("comment"),
    body: z.string(),
    /** Posts into the review thread that starts with this comment. */
    replyTo: z.number().optional(),
    /** Starts with a link to the pull request that was opened under the same name. */
    announcesPull: z.boolean().optional(),
  }),
  /** One comment for each name, which later posts edit. A null body deletes it. */
  z.object({ kind: z.literal("status"), body: z.string().nullable() }),
  /** Goes to admission, not to a channel: how one step of ours asks for the next. */
  z.object({ kind: z.literal("request"), request: Request }),
  PullContent,
  SlackContent,
]);

/** What to post. Bodies are finished Markdown. `key` tells apart posts of one kind under one name. */
export const Content = z.intersection(Kinds, z.object({ key: z.string().optional() }));
export type Content = z.infer<typeof Content>;

export const Post = z.object({
  v: z.literal(1),
  /** Shared by posts that belong together; usually the run's id. */
  name: z.string(),
  thread: Thread,
  content: Content,
  /** When it was made. */
  at: z.number(),
  /** It was given up on once, and the operator has asked for it again. */
  retried: z.boolean().optional(),
});
export type Post = z.infer<typeof Post>;

export function postId(name: string, { kind, key }: Pick<Content, "kind" | "key">): string {
  return `${name}-${kind}${key ? `-${key}` : ""}`;
}

/** Posts of one line go out in order. Slack has its own, so that its troubles never hold up GitHub. */
export function lineOf({ thread, content }: Post): string {
  return threadKey(thread) + (content.kind === "slack" ? "-slack" : "");
}

/** Where a post landed. `ref` is for a service whose ids are not numbers. */
export const Receipt = z.object({ id: z.number(), url: z.string(), ref: z.string().optional() });
export type Receipt = z.infer<typeof Receipt>;
