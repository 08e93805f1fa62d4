import { atLeast, threadKey } from "../../queue/records/thread.ts";
import { changeMemory } from "../agents/reach/memory/change-memory.ts";
import { forget, listed, memoryDoc, remember } from "../agents/reach/memory/notes.ts";
import type { Message } from "../channels/channel.ts";
import { visibleText } from "../channels/markdown/visible-text.ts";
import type { Admission, Ask, Handler } from "./admission.ts";
import { say, startRun } from "./start-run.ts";

const REFLECTION = { preset: "reflect", minutes: 2, dollars: 0.5 };
const READ_CHARS = 6000;

/** `remember:`, `forget:` and `memory`. */
export const admitMemory: Handler = async ({ request, rights, comment }, admission) => {
  const { store } = admission;
  if (comment?.command === "memory") {
    const { notes } = await store.get(memoryDoc, { repo: request.thread.repo });
    return say(
      request,
      listed(notes) || "There are no notes. `@switchboard remember: <text>` keeps one.",
      admission,
    );
  }
  if (comment?.command !== "remember" && comment?.command !== "forget") return false;
  if (request.sender.kind !== "user") return say(request, "Only people can change the notes.", admission);

  const change = comment.command === "remember" ? remember : forget;
  await changeMemory(store, request, (memory) =>
    change(memory, comment.text, { author: request.sender.login, rights }),
  );
  return true;
};

/** Has a reply to a post of ours read for something to remember, where the repository has asked for that. */
export async function learnFrom(ask: Ask, admission: Admission): Promise<void> {
  const { request, comment } = ask;
  const { thread, trigger } = request;
  if (!mayTeach(ask)) return;
  const id = `${request.id}/reflect`;
  if (trigger.kind === "mention" && "id" in trigger.origin && comment?.text && !comment.command) {
    // As a request of its own, so that the run which the mention asks for does not wait for it.
    const { origin } = trigger;
    const rootId = origin.kind === "review-comment" ? origin.rootId : undefined;
    const next = {
      ...request,
      id: `${request.id}/correction`,
      trigger: { kind: "correction", id: origin.id, rootId, text: comment.text, mentioned: true },
    } as const;
    await admission.runs.answer({ ...request, id }, [{ kind: "request", request: next }]);
  }
  if (trigger.kind !== "correction") return;

  const post = answeredPost(await admission.channel.messages(thread), trigger);
  // What they quote is not their own words.
  const task = visibleText(trigger.text, { keepTags: true })
    .replaceAll(/^>.*$/gm, "")
    .trim()
    .slice(0, READ_CHARS);
  if (!post || !task) return;
  const path = post.origin.kind === "review-comment" ? post.origin.path : undefined;
  const input = { post: visibleText(post.text).slice(0, READ_CHARS), path };
  const order = {
    choices: REFLECTION,
    lane: `${threadKey(thread)}-reflect`,
    task,
    input,
    automatic: true,
    silent: true,
  };
  await startRun({ ...ask, request: { ...request, id } }, order, admission);
}

function mayTeach({ request, rights, repoConfig }: Ask): boolean {
  return repoConfig.memory.reflect && request.sender.kind === "user" && atLeast(rights, "write");
}

/** Our last post before the reply, in the same review thread or else in the conversation. */
function answeredPost(
  messages: Message[],
  { id, rootId }: { id: number; rootId?: number },
): Message | undefined {
  const beside = messages.filter(
    ({ origin }) => (origin.kind === "review-comment" ? origin.rootId : undefined) === rootId,
  );
  const index = beside.findIndex(({ origin }) => "id" in origin && origin.id === id);
  return beside.slice(0, Math.max(0, index)).findLast(({ ours }) => ours);
}
