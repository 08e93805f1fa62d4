import type { Origin } from "../../queue/records/request.ts";
import type { Run } from "../../queue/records/run.ts";
import type { Person } from "../../queue/records/thread.ts";
import type { Message } from "../channels/channel.ts";
import { visibleText } from "../channels/markdown/visible-text.ts";
import { fenced, paragraphs } from "../channels/markdown/write.ts";
import type { RunContext } from "./preset.ts";

const THREAD_CHARS = 60_000;
const MESSAGE_CHARS = 20_000;
const MOST_MESSAGES = 100;

/** An element of a prompt. Nothing inside can close it, or open one of ours. */
export function tagged(
  tag: "request" | "message",
  attributes: Record<string, string | undefined>,
  text: string,
): string {
  const named = Object.entries(attributes).flatMap(([name, value]) =>
    value === undefined ? [] : [` ${name}=${JSON.stringify(value).replaceAll("<", "\\u003c")}`],
  );
  return `<${tag}${named.join("")}>\n${text.replaceAll(/<(?=\/?(?:request|message)\b)/gi, "&lt;")}\n</${tag}>`;
}

/** The thread so far, as data: what each person said, with their rights. */
export async function threadBriefing(context: RunContext): Promise<string> {
  const {
    channel,
    run: { request },
  } = context;
  const { thread, subject, trigger } = request;
  const { repo } = thread;
  const quote = async (author: Person, text: string, more: { ours?: boolean; file?: string } = {}) => {
    const rights = more.ours ? "you" : await channel.rights(repo, author);
    return tagged("message", { author: author.login, rights, file: more.file }, text);
  };

  const opening = quote(
    subject.author,
    shorten(visibleText(`# ${subject.title.replaceAll("<", "&lt;")}\n\n${subject.body}`)),
  );
  const quoted = context.messages().then(async (all) => {
    const others = all.filter(({ origin }) => trigger.kind !== "mention" || !isSame(origin, trigger.origin));
    const kept = newestWithinBudget(others);
    const leftOut = others.length - kept.length;
    return [
      leftOut > 0 && `(${leftOut} earlier messages are left out.)`,
      ...(await Promise.all(
        kept.map(({ author, text, ours, origin }) => quote(author, text, { ours, file: fileOf(origin) })),
      )),
    ];
  });
  const [first, rest] = await Promise.all([opening, quoted]);
  const what = thread.kind === "pull" ? "Pull request" : "Issue";
  return paragraphs(`${what} #${thread.number} of ${repo.owner}/${repo.name}:`, first, ...rest);
}

/** The requester's words, and the code that they were written beside. */
export function requestBriefing({ request, task, rights }: Run, whenSilent: string): string {
  const { trigger, sender } = request;
  const origin = trigger.kind === "mention" ? trigger.origin : undefined;
  return paragraphs(
    origin?.kind === "review-comment" &&
      `The request is a comment on the last line of this hunk of ${JSON.stringify(origin.path)}:\n${fenced(origin.hunk, "diff")}`,
    tagged("request", { author: sender.login, rights }, task || whenSilent),
  );
}

function newestWithinBudget(messages: Message[]): Message[] {
  const kept: Message[] = [];
  let room = THREAD_CHARS;
  for (const message of messages.slice(-MOST_MESSAGES).toReversed()) {
    const text = shorten(visibleText(message.text));
    if ((room -= text.length) < 0) break;
    kept.unshift({ ...message, text });
  }
  return kept;
}

function shorten(text: string): string {
  if (text.length <= MESSAGE_CHARS) return text;
  const half = MESSAGE_CHARS / 2;
  return `${text.slice(0, half)}\n(${text.length - MESSAGE_CHARS} characters are left out.)\n${text.slice(-half)}`.toWellFormed();
}

const isSame = (a: Origin, b: Origin) => a.kind === b.kind && "id" in a && "id" in b && a.id === b.id;
const fileOf = (origin: Origin) => (origin.kind === "review-comment" ? origin.path : undefined);
