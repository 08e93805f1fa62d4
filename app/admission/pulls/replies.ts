import { findingsByRoot } from "../../agents/review/background.ts";
import { visibleText } from "../../channels/markdown/visible-text.ts";
import type { Admission, Ask } from "../admission.ts";
import { startRun } from "../start-run.ts";
import { threadSettings } from "../thread-settings.ts";

const NICETIES = new Set(
  `done fixed addressed resolved updated changed removed added applied pushed ack acknowledged noted agreed agree ok okay k yes yep yeah
  sure right true thanks thank thx ty you good great nice catch point call find will do fix fixing on it this that in now the a an i ll ve
  have is was be should next latest last commit push and makes sense got oops lgtm are re for sounds indeed too also`.split(
    /\s+/,
  ),
);

/** Whether a reply is a question or an objection, and not a bare "done", "thanks", or a word to someone else. */
export function wantsAnswer(reply: string): boolean {
  const text = visibleText(reply)
    .replaceAll(/^ {0,3}>.*$/gm, "")
    .trim();
  if (text.startsWith("@")) return false;
  const words =
    text
      .toLowerCase()
      .replaceAll(/https?:\S+|:[\w+-]+:|\b[\da-f]{7,40}\b/g, "")
      .match(/\p{L}+/gu) ?? [];
  return text.includes("?") || words.some((word) => !NICETIES.has(word));
}

/** Answers a reply under one of our findings, as if it had mentioned us. */
export async function answerReply(
  ask: Ask,
  { id, rootId, text }: { id: number; rootId?: number; text: string },
  admission: Admission,
): Promise<void> {
  const { request } = ask;
  if (!rootId || !wantsAnswer(text) || (await admission.store.get(threadSettings, request.thread)).paused)
    return;
  const messages = await admission.channel.messages(request.thread);
  const origin = messages
    .map((message) => message.origin)
    .find((one) => one.kind === "review-comment" && one.id === id);
  if (!origin || !findingsByRoot(messages).has(rootId)) return;

  const trigger = { kind: "mention", origin, before: "", after: text } as const;
  const task = `${visibleText(text, { keepTags: true })}\n\n(This is a reply under a finding of your review. Check it against the code, and answer in a few lines. If the finding is wrong, say so, and that resolving the thread dismisses it.)`;
  const order = { task, choices: { preset: "explore", minutes: 10, dollars: 1 }, inherits: false };
  await startRun({ ...ask, request: { ...request, id: `${request.id}/answer`, trigger } }, order, admission);
}
