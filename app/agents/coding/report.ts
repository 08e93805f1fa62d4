import type { Content } from "../../../queue/records/post.ts";
import type { Run } from "../../../queue/records/run.ts";
import type { Command } from "../../../queue/script.ts";
import { putCommand } from "../../../queue/store.ts";
import { defang, defangLine } from "../../channels/markdown/defang.ts";
import { aroundBlock } from "../../channels/markdown/hidden.ts";
import { code, fenced, paragraphs } from "../../channels/markdown/write.ts";
import { answer } from "../answer.ts";
import { descriptionFact, renderDescription, renderTitle } from "../describe/description.ts";
import type { Report } from "../preset.ts";
import { deliveredFact, publishedFact } from "./branch.ts";
import { openThreadsFact, type Reply, repliesFact } from "./open-threads.ts";
import { leftDoc, planFact } from "./plan.ts";
import { type Kept, keptFact, lostFact } from "./salvage.ts";

/** A new pull request is ours to describe, and so is one that has our block. */
export const ownsDescription = ({ request }: Run) =>
  request.thread.kind === "issue" || aroundBlock(request.subject.body).hasBlock;

/** What a coding run hands over. It is made from the ledger, not from the model's account. */
export interface Handover {
  /** Set if the target branch has new commits. */
  delivered?: { branch: string; head: string; before: string };
  /** Some work is on a side branch, or was not pushed. */
  stranded: boolean;
  /** Nothing is said to be fixed unless it was delivered. */
  replies: Reply[];
}

function resumable(facts: Report["facts"]): Kept | undefined {
  const kept = facts.get(keptFact);
  return kept?.stray ? undefined : kept;
}

export function handoverOf({ facts }: Pick<Report, "facts">): Handover {
  const plan = facts.get(planFact);
  const delivered = facts.get(deliveredFact);
  const stranded = Boolean(facts.get(publishedFact)?.aside ?? facts.get(lostFact) ?? resumable(facts));
  return {
    delivered: plan && delivered && { ...delivered, branch: plan.target },
    stranded,
    replies: (facts.get(repliesFact) ?? []).filter(
      ({ status }) => status === "declined" || (delivered && !stranded),
    ),
  };
}

export function codingPosts(report: Report): Content[] {
  const { run, ending } = report;
  const { delivered, stranded, replies } = handoverOf(report);
  const isFinished = ending.kind === "answered";
  const described = delivered ? descriptionPosts(report, delivered) : [];
  const comment = {
    ...answer(report, ...whereTheWorkIs(report)),
    announcesPull: described[0]?.kind === "pull",
  };
  const posts = [
    ...described,
    ...(ending.kind === "stopped" ? [] : replyPosts(report, replies, delivered?.head)),
  ];
  // Ship tells of its rounds itself, and has them reviewed.
  if (run.parent)
    return isFinished && delivered && !stranded && !report.facts.get(keptFact) ? posts : [...posts, comment];
  if (!delivered) return [...posts, comment];
  const trigger = { kind: "published", branch: delivered.branch, before: delivered.before } as const;
  return [
    ...posts,
    comment,
    { kind: "request", request: { ...run.request, id: `${run.id}/published`, trigger } },
  ];
}

function descriptionPosts(
  { run, facts, ending }: Report,
  { branch, head }: { branch: string; head: string },
): Content[] {
  const { request } = run;
  const { thread, subject } = request;
  const written = facts.get(descriptionFact);
  if (thread.kind === "pull")
    return written
      ? [{ kind: "description", body: renderDescription(written, head, request, facts, true) }]
      : [];
  if (ending.kind !== "answered") return [];
  const description = written ?? { title: subject.title || branch, summary: ending.text.slice(0, 10_000) };
  const body = renderDescription(description, head, request, facts, true);
  return [
    { kind: "pull", branch, base: thread.repo.defaultBranch, title: renderTitle(description.title), body },
  ];
}

function replyPosts({ facts }: Report, replies: Reply[], head: string | undefined): Content[] {
  const threads = facts.get(openThreadsFact) ?? [];
  return replies.flatMap(({ thread, status, why }): Content[] => {
    const replyTo = threads.find(({ id }) => id === thread)?.rootId;
    const body = paragraphs(status === "fixed" ? `**Fixed** in ${head}.` : "**Declined.**", defang(why));
    return replyTo ? [{ kind: "comment", key: thread, replyTo, body }] : [];
  });
}

function whereTheWorkIs(report: Report): (string | false | undefined)[] {
  const { run, facts, ending } = report;
  const { delivered } = handoverOf(report);
  const published = facts.get(publishedFact);
  const kept = facts.get(keptFact);
  const lost = facts.get(lostFact);
  const lacksPull = run.request.thread.kind === "issue" && ending.kind !== "answered" && delivered;
  return [
    delivered && `Pushed ${delivered.head} to ${code(delivered.branch)}.`,
    published?.aside &&
      `Pushed ${published.head} to the side branch ${code(published.branch)}, because ${defangLine(published.aside)}.`,
    kept && keptInWords(kept),
    lost && `**Lost:** ${defangLine(lost)}`,
    Boolean(resumable(facts) ?? published?.aside ?? lacksPull) &&
      "Ask again in this thread to go on from there.",
  ];
}

function keptInWords({ why, patch }: Kept): string {
  return paragraphs(
    `**Some work was not pushed, and is kept with this run.** ${defangLine(why)}`,
    patch &&
      paragraphs(
        "<details><summary>The patch, for <code>git apply</code></summary>",
        fenced(patch.replace(/\n$/, ""), "diff"),
        "</details>",
      ),
  );
}

/** Leaves word for the thread's next coding run. */
export function codingCommands({ run, facts }: Report): Command[] {
  const { thread } = run.request;
  const plan = facts.get(planFact);
  const published = facts.get(publishedFact);
  const delivered = facts.get(deliveredFact);
  const { head, needs = [] } = resumable(facts) ?? {};
  if (!plan || !(published ?? head)) return [];
  const unfinished = {
    anchor: delivered?.head ?? plan.anchor,
    commit: published?.head ?? plan.commit,
    kept: head ? { run: run.id, head, needs } : undefined,
  };
  const branch = thread.kind === "issue" && (delivered ?? plan.tip) ? plan.target : undefined;
  return [
    putCommand(leftDoc, thread, { branch, unfinished: (head ?? published?.aside) ? unfinished : undefined }),
  ];
}
