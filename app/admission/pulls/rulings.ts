// What people decide about a review, and what follows for its check.
import { z } from "zod";
import { setAlarm } from "../../../queue/alarms.ts";
import { DAY, SECOND } from "../../../queue/clock.ts";
import type { PullState } from "../../../queue/records/pull-triggers.ts";
import type { Request } from "../../../queue/records/request.ts";
import { atLeast } from "../../../queue/records/thread.ts";
import { notReviewed } from "../../agents/review/check.ts";
import { mayDismiss, rule } from "../../agents/review/history.ts";
import { reviewDoc, reviewLane, rulingsDoc } from "../../agents/review/state.ts";
import { defangLine } from "../../channels/markdown/defang.ts";
import { code } from "../../channels/markdown/write.ts";
import type { PullRequests } from "../../channels/pull-requests.ts";
import type { Admission, Ask } from "../admission.ts";
import { say } from "../start-run.ts";
import { exemptionOf } from "./eligibility.ts";
import { checkOnRecord, setCheck } from "./reviews.ts";

const LOOK_AGAIN_MS = 15 * SECOND;

/** When each pull request's head last moved, by GitHub's clock. */
const newestHead = {
  name: "newest-head",
  schema: z.object({ head: z.object({ commit: z.string(), at: z.number() }).optional() }),
  keepMs: DAY,
};

export async function noteHead({ thread, at }: Request, commit: string, { store }: Admission): Promise<void> {
  await store.update(newestHead, thread, ({ head }) =>
    head && (head.commit === commit || head.at > at) ? undefined : { value: { head: { commit, at } } },
  );
}

export async function onResolved(
  ask: Ask,
  { finding: id, resolved }: { finding: string; resolved: boolean },
  pulls: PullRequests,
  admission: Admission,
): Promise<void> {
  const { request, rights } = ask;
  const { thread, sender, subject } = request;
  const finding = (await admission.store.get(reviewDoc, thread)).last?.findings.find((one) => one.id === id);
  if (!finding || !atLeast(rights, "write")) return;
  if (resolved && !mayDismiss(finding, sender, rights, subject.author)) {
    const replyTo = (await pulls.reviewThreads(thread)).findLast((one) => one.finding === id)?.rootId;
    const body =
      "This finding is blocking, so it stays open until it is fixed, or someone with write access other than the author resolves it.";
    return admission.runs.answer({ ...request, id: `${thread.repo.id}/${thread.number}/kept/${id}` }, [
      { kind: "comment", body, replyTo },
    ]);
  }
  await rule(admission.store, thread, id, resolved ? sender.login : undefined);
  return recheck(ask, await pulls.details(thread), admission);
}

export async function override(ask: Ask, pulls: PullRequests, admission: Admission): Promise<true> {
  const { request, rights, comment } = ask;
  const { thread, sender, subject } = request;
  const reason = comment?.text.slice(0, 1000).toWellFormed();
  if (!atLeast(rights, "maintain") || sender.id === subject.author.id) {
    return say(
      request,
      "Only a maintainer or admin who is not the pull request's author can override its review.",
      admission,
    );
  }
  if (!reason) return say(request, "Give a reason: `@switchboard override: <reason>`.", admission);

  const [pull, { head }] = await Promise.all([
    pulls.details(thread),
    admission.store.get(newestHead, thread),
  ]);
  // A maintainer passes the head that they saw, and never one that was pushed after they wrote.
  if (head && (head.commit !== pull.head.commit || head.at > request.at)) {
    return say(
      request,
      `The head has just moved to ${pull.head.commit}. Look at it, then override again.`,
      admission,
    );
  }
  const given = { head: pull.head.commit, baseBranch: pull.baseBranch, by: sender.login, reason };
  await admission.store.update(rulingsDoc, thread, (old) => ({ value: { ...old, override: given } }));
  await recheck(ask, pull, admission);
  return say(
    request,
    `${code(sender.login)} passed ${given.head}, and no later push. Their reason: ${defangLine(reason)}`,
    admission,
  );
}

/** Sets the check from what is recorded. A review under way may not have heard, so it is done again after that one. */
export async function recheck(
  { request, repoConfig }: Ask,
  pull: PullState,
  admission: Admission,
): Promise<void> {
  const { runs, redis, clock } = admission;
  const busy = (await runs.inLane(reviewLane(request.thread))).length > 0;
  if (busy) {
    const at = clock.now() + LOOK_AGAIN_MS;
    const again: Request = {
      ...request,
      id: `${reviewLane(request.thread)}/recheck/${at}`,
      trigger: { kind: "recheck" },
    };
    await setAlarm(redis, again, at);
    if (request.trigger.kind === "recheck") return;
  }
  const result =
    exemptionOf(pull, request.subject.author, repoConfig.review) ??
    (await checkOnRecord(request.thread, pull, admission));
  if (result) await setCheck(request, pull.head.commit, result, admission);
}

/** A merge queue's commit gets the check that its pull request's head has earned. */
export async function checkMergeGroup(
  ask: Ask,
  commit: string,
  pulls: PullRequests,
  admission: Admission,
): Promise<void> {
  const { request, repoConfig } = ask;
  if (repoConfig.review.shadow) return;
  const pull = await pulls.details(request.thread);
  const result =
    exemptionOf(pull, pull.subject.author, repoConfig.review) ??
    (await checkOnRecord(request.thread, pull, admission)) ??
    notReviewed("no verdict", `No review of ${pull.head.commit} is on record.`);
  await setCheck(request, commit, result, admission);
}
