import type { KnownBlock } from "@slack/web-api";
import type { Card } from "../../../queue/records/slack.ts";
import type { Thread } from "../../../queue/records/thread.ts";
import { threadUrl } from "../github/urls.ts";

const SIGNS: Record<Card["tone"], string> = { working: "⏳", good: "✅", warning: "⚠️", bad: "❌" };

/** Escaping makes text at most five times longer, so a section's 3,000 characters hold 500 of ours, and a field's 2,000 hold 300. */
function text(given: string, most = 200): string {
  const clipped = given.length > most ? `${given.slice(0, most - 1).toWellFormed()}…` : given;
  return clipped.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

const link = (url: string, label: string) => `<${text(url.replaceAll("|", "%7C"), 250)}|${text(label, 120)}>`;
/** `verbatim` keeps Slack from turning `@here` into a ping. */
const marked = (markup: string) => ({ type: "mrkdwn", text: markup, verbatim: true }) as const;
const plain = (escaped: string): KnownBlock => ({
  type: "section",
  text: { type: "plain_text", text: escaped, emoji: false },
});

/** `id` is kept in the first block, so that the message can be found again. */
export function renderCard(
  id: string,
  thread: Thread,
  card: Card,
  pullUrl?: string,
): { text: string; blocks: KnownBlock[] } {
  const place = `${thread.repo.owner}/${thread.repo.name}${thread.number ? `#${thread.number}` : ""}`;
  const facts = [
    `${text(card.agent, 50)} for ${text(card.requester, 50)}`,
    card.time,
    card.cost,
    pullUrl ? link(pullUrl, "Pull request") : card.branch && `Pushed to ${text(card.branch)}`,
    card.runUrl && link(card.runUrl, "Run"),
  ];
  return {
    text: text(`${card.state}: ${place} ${card.title}`, 300),
    blocks: [
      {
        type: "section",
        block_id: id,
        text: marked(`${SIGNS[card.tone]} *${text(card.state)}* · ${link(threadUrl(thread), place)}`),
      },
      ...[card.title, card.detail ?? ""].filter((one) => one.trim()).map((one) => plain(text(one, 500))),
      { type: "context", elements: facts.flatMap((fact) => (fact ? [marked(fact)] : [])) },
    ],
  };
}
