import { resultOf } from "../app/agents/result.ts";
import type { JobChannel } from "../app/channels/github/job-channel.ts";
import { paragraphs } from "../app/channels/markdown/write.ts";
import type { Done } from "../app/main/run-once.ts";

const VERDICTS = { success: "approve", failure: "request_changes", action_required: "incomplete" };
const HINTS: Record<string, string> = {
  pull: 'It needs `pull-requests: write`, and the setting "Allow GitHub Actions to create and approve pull requests".',
};

/** The step's outputs, its summary, and why it fails if it does. */
export function conclude(
  { reports, undelivered }: Done,
  delivered: JobChannel["delivered"],
  { wasCancelled, hasPrompt }: { wasCancelled: boolean; hasPrompt: boolean },
) {
  const results = reports.filter(({ run }) => !run.silent).map(resultOf);
  const costs = reports.map((report) => resultOf(report).dollars);
  const review = results.findLast((result) => result.review)?.review;
  const bodies = delivered.map(({ content, receipt }) =>
    content.kind === "pull"
      ? `Opened ${receipt.url}`
      : content.kind === "review"
        ? content.plainBody
        : content.kind === "comment" && content.body,
  );
  const faults = [
    ...(hasPrompt && results.length === 0 ? [paragraphs("The prompt started no run.", ...bodies)] : []),
    ...results.flatMap(({ fault }) => fault ?? []),
    ...undelivered
      .filter(({ post }) => post.content.kind !== "slack")
      .map(
        ({ post: { content }, reason }) =>
          `GitHub refused a ${content.kind} post: ${reason} ${HINTS[content.kind] ?? "Check the job's permissions."}`,
      ),
  ];
  const outputs = {
    conclusion: wasCancelled
      ? "cancelled"
      : faults.length > 0
        ? "failure"
        : results.length > 0
          ? "success"
          : "skipped",
    verdict: review ? VERDICTS[review.conclusion] : "",
    pull_request_url: delivered.find(({ content }) => content.kind === "pull")?.receipt.url ?? "",
    branch: results.find(({ branch }) => branch)?.branch ?? "",
    cost: costs.includes(null) ? "" : costs.reduce<number>((sum, one) => sum + (one ?? 0), 0).toFixed(4),
    run_id: reports[0]?.run.id ?? "",
  };
  return {
    outputs,
    faults,
    summary: paragraphs(...bodies) || review?.title || "Switchboard had nothing to post.",
  };
}
