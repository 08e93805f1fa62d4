import { spendOf } from "../../proxy/meter.ts";
import { publishedFact } from "./coding/branch.ts";
import { handoverOf } from "./coding/report.ts";
import { keptFact } from "./coding/salvage.ts";
import type { Report } from "./preset.ts";
import { openFindings, standingOf } from "./review/check.ts";
import { finalVerdict } from "./review/report.ts";

/** What a run came to, for readers other than its thread: Slack, the terminal and a workflow. */
export function resultOf(report: Report) {
  const { run, ending, facts } = report;
  const verdict = finalVerdict(report);
  const review = verdict && {
    ...standingOf(verdict.reviewed, verdict.rulings),
    summary: verdict.reviewed.summary,
    findings: openFindings(verdict.reviewed, verdict.rulings),
    unread: verdict.reviewed.unread,
  };
  return {
    review,
    fault: faultOf(report, run.preset === "review" && !review && ending.kind === "answered"),
    branch: facts.get(publishedFact)?.branch,
    dollars: spendOf(facts).dollars,
  };
}
export type Result = ReturnType<typeof resultOf>;

/** Why the run did not do what was asked, as plain text. */
function faultOf(report: Report, lacksVerdict: boolean): string | undefined {
  const { ending, facts } = report;
  const kept = facts.get(keptFact);
  switch (ending.kind) {
    case "failed":
      return ending.reason;
    case "limit":
      return `It stopped early, at its limit on ${ending.limit}.`;
    case "stopped":
      return `Stopped by ${ending.by}. ${ending.reason ?? ""}`.trim();
    default:
      if (kept) return `Some work was not pushed. ${kept.why}`;
      if (handoverOf(report).stranded) return "The work went to a side branch.";
      return lacksVerdict ? "The model gave no verdict." : undefined;
  }
}
