import { z } from "zod";
import { defineTool, type Tool } from "../../../harness/tool.ts";
import { fact, type Ledger } from "../../../queue/ledger.ts";
import { visibleText } from "../../channels/markdown/visible-text.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import type { PullRequests } from "../../channels/pull-requests.ts";
import { tagged } from "../briefing.ts";
import type { RunContext } from "../preset.ts";
import { rootOf } from "../review/background.ts";
import { openFindings } from "../review/check.ts";
import { reviewDoc, rulingsDoc } from "../review/state.ts";

const MOST_THREADS = 50;
const TEXT_CHARS = 600;

/** A review thread, or a finding of ours that has none because it stood in a review's body. */
const OpenThread = z.object({ id: z.string(), rootId: z.number().optional(), told: z.string() });
type OpenThread = z.infer<typeof OpenThread>;
export const openThreadsFact = fact("open-threads", z.array(OpenThread));

export const Reply = z.object({
  thread: z.string(),
  status: z.enum(["fixed", "declined"]),
  why: z.string().min(1).max(2000),
});
export type Reply = z.infer<typeof Reply>;
export const repliesFact = fact("replies", z.array(Reply));

export async function readOpenThreads(context: RunContext, pulls: PullRequests): Promise<OpenThread[]> {
  const { run, store, channel } = context;
  const { thread, trigger, at } = run.request;
  const [threads, messages, { last }, rulings] = await Promise.all([
    pulls.reviewThreads(thread),
    context.messages(),
    store.get(reviewDoc, thread),
    store.get(rulingsDoc, thread),
  ]);
  const findings = last ? openFindings(last, rulings) : [];
  const open = threads.flatMap(({ rootId, finding, resolved }) => {
    const root = messages.find((message) => rootOf(message) === rootId);
    const blocks = findings.some((one) => one.id === finding && one.blocks);
    // A run works from what its requester saw.
    const isUnseen = trigger.kind === "mention" && root && !root.ours && root.updatedAt > at;
    return root?.origin.kind === "review-comment" && (blocks || !resolved) && !isUnseen
      ? [{ rootId, root, file: root.origin.path }]
      : [];
  });
  const told = open.slice(0, MOST_THREADS).map(async ({ rootId, root: { author, ours, text }, file }) => {
    const about = {
      thread: String(rootId),
      author: author.login,
      rights: ours ? "you" : await channel.rights(thread.repo, author),
      file,
    };
    return {
      id: String(rootId),
      rootId,
      told: tagged("message", about, visibleText(text).slice(0, TEXT_CHARS).toWellFormed()),
    };
  });
  const threadless = findings
    .filter(({ id }) => !threads.some(({ finding }) => finding === id))
    .slice(0, MOST_THREADS)
    .map(({ id, severity, path, line, title, body }) => ({
      id,
      told: tagged(
        "message",
        { thread: id, rights: "you", file: path },
        `${severity}, line ${line}: ${title}\n${body}`,
      ),
    }));
  return [...(await Promise.all(told)), ...threadless];
}

export function openThreadsBriefing(threads: OpenThread[]): string | false {
  return (
    threads.length > 0 &&
    paragraphs("The open review threads begin like this:", ...threads.map(({ told }) => told))
  );
}

export function unanswered(ledger: Ledger): string[] {
  const replies = ledger.get(repliesFact) ?? [];
  return (ledger.get(openThreadsFact) ?? [])
    .map(({ id }) => id)
    .filter((id) => !replies.some(({ thread }) => thread === id));
}

export function replyToThread(ledger: Ledger): Tool {
  return defineTool({
    name: "reply_to_thread",
    description: "Answers an open review thread. It is posted when you finish.",
    parameters: Reply,
    repeatable: true,
    async run(reply) {
      const ids = (ledger.get(openThreadsFact) ?? []).map(({ id }) => id);
      if (!ids.includes(reply.thread)) throw new Error(`The open threads are: ${ids.join(", ") || "none"}.`);
      await ledger.set(repliesFact, [
        ...(ledger.get(repliesFact) ?? []).filter(({ thread }) => thread !== reply.thread),
        reply,
      ]);
      return "Recorded.";
    },
  });
}
