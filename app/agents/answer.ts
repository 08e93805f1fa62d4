import { remarksOf } from "../../harness/workspace/remarks.ts";
import { spendOf } from "../../proxy/meter.ts";
import { MINUTE, SECOND } from "../../queue/clock.ts";
import type { Limit } from "../../queue/records/ending.ts";
import type { Content } from "../../queue/records/post.ts";
import type { Request } from "../../queue/records/request.ts";
import { defang } from "../channels/markdown/defang.ts";
import { clip, code, paragraphs } from "../channels/markdown/write.ts";
import type { Report } from "./preset.ts";
import { attachmentLinks } from "./reach/attachments.ts";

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
  return reply(
    report.run.request,
    paragraphs(
      endingInWords(report),
      attachmentLinks(report),
      ...notes,
      ...remarksOf(report.facts),
      footer(report),
    ),
  );
}

export function endingInWords(report: Report): string {
  const { ending } = report;
  switch (ending.kind) {
    case "answered":
      return modelText(ending.text) || "The run finished, and the model had nothing to add.";
    case "failed":
      return `**The run failed.** ${defang(ending.reason.slice(0, 2000))}`;
    case "limit":
      return paragraphs(
        `**The run stopped early:** ${limitInWords(ending.limit, report)}.`,
        modelText(ending.text),
      );
    case "stopped":
      return paragraphs(
        `**Stopped by ${code(ending.by)}.**${ending.reason ? ` ${ending.reason}` : ""}`,
        modelText(ending.text),
      );
    case "steered":
      return "The run that was already working here took this up.";
  }
}

const modelText = (text: string) => clip(defang(text), MOST_MODEL_TEXT);

function limitInWords(limit: Limit, { run, config }: Report): string {
  const { personPerDay, installationPerMonth, tokens } = config.budget;
  return {
    time: `it reached its limit of ${inTime(run.budget.minutes * MINUTE)}`,
    turns: "it reached its limit of turns",
    cost: `it reached its limit of ${inDollars(run.budget.dollars)}`,
    tokens: `it reached its limit of ${Math.round((tokens * run.budget.dollars) / config.budget.run)} tokens`,
    person: `the requester has reached the limit of ${inDollars(personPerDay)} a day`,
    installation: `this installation has reached its limit of ${inDollars(installationPerMonth)} a month`,
    repeats: "the same tool call failed in the same way three times",
  }[limit];
}

export function inTime(ms: number): string {
  return ms < 90 * SECOND ? `${Math.ceil(ms / SECOND)} s` : `${Math.round(ms / MINUTE)} min`;
}

export function inDollars(dollars: number | null): string {
  if (dollars === null) return "an unknown amount";
  return dollars > 0 && dollars < 0.005 ? "under $0.01" : `$${dollars.toFixed(2)}`;
}

export function footer({ run, facts, ms, url }: Report): string {
  const { dollars } = spendOf(facts);
  const parts = [
    run.preset,
    code(run.model),
    inTime(ms),
    dollars === null ? "cost unknown" : inDollars(dollars),
    url && `[run](${url})`,
  ];
  return `<sub>${parts.filter(Boolean).join(" · ")}</sub>`;
}
