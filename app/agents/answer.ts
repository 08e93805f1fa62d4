import { spendOf } from "../../proxy/meter.ts";
import { MINUTE, SECOND } from "../../queue/clock.ts";
import type { Content } from "../../queue/records/post.ts";
import type { Request } from "../../queue/records/request.ts";
import { defang } from "../channels/markdown/defang.ts";
import { clip, code, paragraphs } from "../channels/markdown/write.ts";
import type { Report } from "./preset.ts";

/** Leaves room in a comment for what we add. */
const MOST_MODEL_TEXT = 60_000;

/** A comment where the request was made. */
export function reply({ trigger }: Request, body: string): Extract<Content, { kind: "comment" }> {
  const inReviewThread =
    trigger.kind === "mention" && trigger.origin.kind === "review-comment" && trigger.origin;
  return { kind: "comment", body, ...(inReviewThread && { replyTo: inReviewThread.rootId }) };
}

/** The run's answer: what the model said or why it could not, then `notes`, then time and cost. */
export function answer(report: Report, ...notes: (string | false | undefined)[]) {
  return reply(report.run.request, paragraphs(endingInWords(report), ...notes, footer(report)));
}

export function endingInWords({ run, ending }: Report): string {
  switch (ending.kind) {
    case "answered":
      return (
        clip(defang(ending.text), MOST_MODEL_TEXT) || "The run finished, and the model had nothing to add."
      );
    case "failed":
      return `**The run failed.** ${defang(ending.reason.slice(0, 2000))}`;
    case "limit": {
      const { minutes, dollars } = run.budget;
      const limit = { time: `${minutes} minutes`, turns: "turns", cost: `$${dollars}` }[ending.limit];
      return `**The run stopped at its limit of ${limit}.** Ask again with a narrower request.`;
    }
  }
}

export function footer({ run, facts, ms }: Report): string {
  const { dollars } = spendOf(facts);
  const time = ms < 90 * SECOND ? `${Math.ceil(ms / SECOND)} s` : `${Math.round(ms / MINUTE)} min`;
  const cost =
    dollars === null
      ? "cost unknown"
      : dollars > 0 && dollars < 0.005
        ? "under $0.01"
        : `$${dollars.toFixed(2)}`;
  return `<sub>${run.preset} · ${code(run.model)} · ${time} · ${cost}</sub>`;
}
