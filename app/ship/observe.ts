// Turns what the ledger and GitHub say into ship's events.
import { spendOf } from "../../proxy/meter.ts";
import type { RunRecord } from "../../queue/ledger.ts";
import type { Ending } from "../../queue/records/ending.ts";
import type { Thread } from "../../queue/records/thread.ts";
import { handoverOf } from "../agents/coding/report.ts";
import { openFindings, standingOf } from "../agents/review/check.ts";
import { finalVerdict } from "../agents/review/report.ts";
import { defangLine } from "../channels/markdown/defang.ts";
import { code } from "../channels/markdown/write.ts";
import type { PullRequests } from "../channels/pull-requests.ts";
import { judgeCi } from "./ci.ts";
import { type Event, stoppedBy } from "./next.ts";

function troubleIn(ending: Ending): string | undefined {
  switch (ending.kind) {
    case "answered":
      return undefined;
    case "stopped":
      return `${stoppedBy(ending.by)} ${ending.reason ?? ""}`.trim();
    case "failed":
      return `A round failed. ${defangLine(ending.reason.slice(0, 500))}`;
    case "limit":
      if (ending.limit === "time") return "A round's time is spent.";
      return ["cost", "person", "installation"].includes(ending.limit)
        ? "The money for a round is spent."
        : `A round met its limit of ${ending.limit}.`;
    case "steered":
      return "Another run took a round's place.";
  }
}

export async function roundEvent(record: RunRecord, ending: Ending, pulls: PullRequests): Promise<Event> {
  const dollars = spendOf(record).dollars ?? 0;
  const trouble = troubleIn(ending);
  if (record.run.preset === "review") {
    const verdict = finalVerdict({ facts: record, ending });
    if (trouble && ending.kind === "stopped") return { kind: "halted", dollars, why: trouble };
    if (trouble || !verdict)
      return { kind: "halted", dollars, why: `No verdict. ${trouble ?? "The reviewer gave none."}` };
    const { reviewed, rulings } = verdict;
    const { conclusion } = standingOf(reviewed, rulings);
    if (conclusion === "action_required")
      return { kind: "halted", dollars, why: "No verdict. The reviewer did not read the whole change." };
    return {
      kind: "reviewed",
      dollars,
      head: reviewed.head,
      conclusion,
      open: openFindings(reviewed, rulings).length,
    };
  }

  const { thread } = record.run.request;
  const { delivered, stranded, replies } = handoverOf({ facts: record });
  const pull =
    delivered &&
    (thread.kind === "pull" ? thread : (await pulls.fromBranch(thread.repo, delivered.branch))?.thread);
  const pushed = delivered && pull && { head: delivered.head, pull: pull.number };
  const why =
    trouble ??
    (stranded
      ? "Some of the coder's work could not be pushed to the branch; its answer says where that is."
      : undefined) ??
    (delivered && !pull ? `GitHub would not open a pull request from ${code(delivered.branch)}.` : undefined);
  if (why) return { kind: "halted", dollars, why, pushed };
  const { fixed = [], declined = [] } = Object.groupBy(replies, ({ status }) => status);
  return {
    kind: "coded",
    dollars,
    pushed,
    fixed: fixed.length,
    declined: Object.fromEntries(declined.map((one) => [one.thread, one.why])),
  };
}

export async function ciEvent(thread: Thread, pulls: PullRequests): Promise<Event> {
  const { state, head, baseBranch, baseCommit, conflicts } = await pulls.details(thread);
  if (state !== "open") return { kind: "halted", why: `The pull request was ${state}.` };
  // GitHub starts no workflow for a pull request that it cannot merge.
  if (conflicts) return { kind: "ci", head: head.commit, ci: { kind: "conflict" } };
  // Asked first: a workflow that had ended by then has all its checks in the next answer.
  const workflows = await pulls.runningWorkflows(thread.repo, head.commit);
  const [checks, required] = await Promise.all([
    pulls.checks(thread.repo, head.commit),
    pulls.requiredChecks(thread.repo, baseBranch),
  ]);
  const onBase = checks.some((check) => check.state === "failed")
    ? await pulls.checks(thread.repo, baseCommit)
    : [];
  return { kind: "ci", head: head.commit, ci: judgeCi(checks, required, onBase, workflows) };
}
