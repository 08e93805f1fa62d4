import { z } from "zod";
import { fact } from "../../../queue/ledger.ts";
import type { Run } from "../../../queue/records/run.ts";
import { Repo } from "../../../queue/records/thread.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import { tagged } from "../briefing.ts";

const Child = z.object({
  id: z.string(),
  lane: z.string(),
  agent: z.string(),
  task: z.string(),
  dollars: z.number(),
  /** Set for a message to that child. If the child ends without reading it, it runs by itself. */
  to: z.string().optional(),
});
export type Child = z.infer<typeof Child>;

/** The runs that a conductor has started, oldest first. */
export const childrenFact = fact("children", z.array(Child));

/** A child's `input`. `question` is what its conductor was asked, and `earlier` is the text that it starts from. */
const ChildInput = z.object({
  conducted: z.literal(true),
  question: z.string(),
  earlier: z.string().optional(),
  /** What its conductor has read, and may have put in its task. */
  otherRepos: z.array(Repo).optional(),
});
export type ChildInput = z.infer<typeof ChildInput>;

export const childInputOf = (run: Run) => ChildInput.safeParse(run.input).data;
export const isConducted = (run: Run) => childInputOf(run) !== undefined;

/** Tells a conductor's child what it is and what it starts from. */
export function childBriefing(run: Run): string | undefined {
  const input = childInputOf(run);
  if (!input) return undefined;
  return paragraphs(
    "You are a child run. A conductor wrote your request, as one part of a larger question, and it alone reads your answer.",
    input.question &&
      `The larger question:\n${tagged("message", { author: run.request.sender.login }, input.question)}`,
    input.earlier === undefined
      ? "You start fresh: you have not seen the conductor's conversation."
      : `You start from the text of the conductor's conversation, without its tool calls:\n${tagged("message", { author: "conductor" }, input.earlier)}`,
  );
}
