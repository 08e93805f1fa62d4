import { z } from "zod";

/** What a card says of a run, beyond what its thread does. All of it is plain text. */
export const Card = z.object({
  title: z.string(),
  requester: z.string(),
  agent: z.string(),
  tone: z.enum(["working", "good", "warning", "bad"]),
  state: z.string(),
  detail: z.string().optional(),
  time: z.string().optional(),
  cost: z.string().optional(),
  runUrl: z.string().optional(),
  branch: z.string().optional(),
  /** Until this time, the card waits for the pull request that GitHub is being asked to open. */
  awaitsPullUntil: z.number().optional(),
});
export type Card = z.infer<typeof Card>;

/** One message for each name and key, which later posts edit. */
export const SlackContent = z.object({
  kind: z.literal("slack"),
  /** A channel's id, or a member's. */
  channel: z.string(),
  card: Card,
  /** Do nothing unless that is what this post would do. */
  only: z.enum(["create", "edit"]).optional(),
  /** The name of the card in whose thread this one goes. */
  under: z.string().optional(),
});
export type SlackContent = z.infer<typeof SlackContent>;
