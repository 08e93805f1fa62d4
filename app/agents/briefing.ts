import { z } from "zod";
import { fact } from "../../queue/ledger.ts";
import { type Origin, originKey, type Request } from "../../queue/records/request.ts";
import type { Run } from "../../queue/records/run.ts";
import type { Message } from "../channels/channel.ts";
import { visibleText } from "../channels/markdown/visible-text.ts";
import { fenced, paragraphs } from "../channels/markdown/write.ts";
import type { RunContext } from "./preset.ts";

const THREAD_CHARS = 60_000;
const MESSAGE_CHARS = 20_000;
const MOST_MESSAGES = 100;

/** What the session has been told of the thread, or must never be, by `originKey`. */
export const seenFact = fact("seen", z.array(z.string()));
/** The same, as it stood when this run began. */
export const seenBeforeFact = fact("seen-before", z.array(z.string()));

const briefingFact = fact("briefing", z.string());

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

/** The thread, as data: what each person said, with their rights. A session that goes on is told only what is new. */
export function threadBriefing(context: RunContext): Promise<string> {
  // Kept, so that a worker that takes over needs nothing from the channel.
  return context.ledger.remember(briefingFact, () => readThread(context));
}

async function readThread(context: RunContext): Promise<string> {
  const { channel, ledger, previous, run } = context;
  const { thread, subject } = run.request;
  const seen = new Set(ledger.get(seenBeforeFact));
  const quote = async ({ author, text, ours, origin }: Omit<Message, "createdAt" | "updatedAt">) => {
    const rights = ours ? "you" : await channel.rights(thread.repo, author);
    return tagged("message", { author: author.login, rights, file: fileOf(origin) }, text);
  };

  const title = `# ${subject.title.replaceAll("<", "&lt;")}`;
  const text = shorten(visibleText(seen.has("description") ? title : `${title}\n\n${subject.body}`));
  const opening =
    !previous && quote({ author: subject.author, text, ours: false, origin: { kind: "description" } });
  const rest = context.messages().then(async (all) => {
    const fresh = all.filter(({ origin }) => !seen.has(originKey(origin)));
    const {
      own = [],
      sibling = [],
      edited = [],
      told = [],
    } = Object.groupBy(fresh, (message) => partOf(message, run.request));
    // Our last answer is in the session already.
    const news = told.filter(({ ours, text: said }) => !(ours && previous && said.includes(previous.run.id)));
    const kept = newestWithinBudget(news);
    const keys = [...own, ...sibling, ...told].map(({ origin }) => originKey(origin));
    const [quotes] = await Promise.all([
      Promise.all(kept.map(quote)),
      ledger.set(seenFact, [...new Set([...(ledger.get(seenFact) ?? seen), ...keys])]),
    ]);
    return [
      news.length > kept.length && `(${news.length - kept.length} earlier messages are left out.)`,
      edited.length > 0 &&
        `(${edited.length} messages were edited after the request was made, and are left out.)`,
      ...quotes,
      ...sibling.map(({ origin, text: said }) =>
        asRequest(run, origin, shorten(visibleText(said, { keepTags: true }))),
      ),
    ];
  });
  const [first, others] = await Promise.all([opening, rest]);
  if (previous)
    return paragraphs(
      "There is a new request in the same thread. The workspace is a fresh checkout.",
      ...others,
    );
  const what = thread.kind === "pull" ? "Pull request" : "Issue";
  return paragraphs(
    `${thread.number ? `${what} #${thread.number} of` : "In"} ${thread.repo.owner}/${thread.repo.name}:`,
    first,
    ...others,
  );
}

/** The requester's words, and the code that they were written beside. */
export function requestBriefing(run: Run, whenSilent: string): string {
  const { trigger } = run.request;
  return asRequest(run, trigger.kind === "mention" ? trigger.origin : undefined, run.task || whenSilent);
}

function asRequest({ request, rights }: Run, origin: Origin | undefined, text: string): string {
  return paragraphs(
    origin?.kind === "review-comment" &&
      `The request is a comment on the last line of this hunk of ${JSON.stringify(origin.path)}:\n${fenced(origin.hunk, "diff")}`,
    tagged("request", { author: request.sender.login, rights }, text),
  );
}

/** A run works from what its requester saw. The rest of a review that they submitted is part of their request. */
function partOf({ origin, author, ours, createdAt, updatedAt }: Message, { trigger, sender, at }: Request) {
  if (trigger.kind !== "mention" || ours) return "told";
  if (originKey(origin) === originKey(trigger.origin)) return "own";
  const review = reviewOf(trigger.origin);
  if (review && review === reviewOf(origin) && author.id === sender.id) return "sibling";
  return createdAt > at ? "later" : updatedAt > at ? "edited" : "told";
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

const reviewOf = (origin: Origin) =>
  origin.kind === "review" ? origin.id : origin.kind === "review-comment" && origin.reviewId;
const fileOf = (origin: Origin) => (origin.kind === "review-comment" ? origin.path : undefined);
