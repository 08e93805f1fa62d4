// When a review starts.
import { z } from "zod";
import { DAY } from "../../../queue/clock.ts";
import type { CheckResult } from "../../../queue/records/pull-posts.ts";
import type { PullState } from "../../../queue/records/pull-triggers.ts";
import type { Request } from "../../../queue/records/request.ts";
import type { Thread } from "../../../queue/records/thread.ts";
import { checkEnded, checkStarted, notReviewed, recordedCheck } from "../../agents/review/check.ts";
import { reviewDoc, reviewLane, rulingsDoc } from "../../agents/review/state.ts";
import type { Admission, Ask } from "../admission.ts";
import type { Order } from "../plan-run.ts";
import { startOrSay, startRun } from "../start-run.ts";
import { exemptionOf, isAmong, obstacleTo } from "./eligibility.ts";

const forkReviews = {
  name: "fork-reviews",
  schema: z.object({ requests: z.array(z.string()).default([]) }),
  keepMs: 2 * DAY,
};

export function reviewOrder({ request, repoConfig, comment }: Ask): Order {
  // A directive goes before the repository's choice, and makes the review advice.
  const model = comment?.choices.model ? undefined : repoConfig.review.model;
  return { lane: reviewLane(request.thread), choices: { preset: "review", model } };
}

export function reviewOnRequest(ask: Ask, admission: Admission): Promise<true> {
  return startOrSay(
    ask,
    { ...reviewOrder(ask), input: { full: ask.comment?.command === "review full" } },
    admission,
  );
}

/** The check for the pull request's head, if a review or an override has settled it. */
export async function checkOnRecord(
  thread: Thread,
  pull: PullState,
  { store }: Admission,
): Promise<CheckResult | undefined> {
  const [{ last }, rulings] = await Promise.all([
    store.get(reviewDoc, thread),
    store.get(rulingsDoc, thread),
  ]);
  return recordedCheck({ ...pull, head: pull.head.commit }, last, rulings);
}

export async function setCheck(
  request: Request,
  head: string,
  result: CheckResult,
  { runs }: Admission,
): Promise<void> {
  await runs.answer({ ...request, id: `${request.id}/check` }, [checkEnded(head, result)]);
}

/** Sees to it that the head gets a check: by a review, or at once. `label` is set if only that label has changed. */
export async function reviewHead(
  ask: Ask,
  pull: PullState,
  label: string | undefined,
  admission: Admission,
): Promise<void> {
  const { request, repoConfig, repoConfigFault } = ask;
  const { thread, subject } = request;
  const settings = repoConfig.review;
  if (label !== undefined && !isAmong(label, [...settings.labels, ...settings.exempt.labels])) return;

  const rights = await admission.channel.rights(thread.repo, subject.author);
  const result = repoConfigFault
    ? notReviewed("broken settings", repoConfigFault)
    : (exemptionOf(pull, subject.author, settings) ??
      obstacleTo(pull, subject.author, rights, settings) ??
      (await startAutomatic(ask, pull, admission)));
  if (!result || settings.shadow) return;
  const recorded = result.conclusion === "success" ? undefined : await checkOnRecord(thread, pull, admission);
  await setCheck(request, pull.head.commit, recorded ?? result, admission);
}

async function startAutomatic(
  ask: Ask,
  pull: PullState,
  admission: Admission,
): Promise<CheckResult | undefined> {
  const { runs, config } = admission;
  const { request, repoConfig } = ask;
  const { shadow } = repoConfig.review;
  const order = { ...reviewOrder(ask), automatic: true, silent: shadow, needs: "none" } as const;

  // A review that has not begun will take the newest head, whichever push it was started for.
  const lane = await runs.inLane(reviewLane(request.thread));
  const waiting = lane.some(
    ({ run, begun, stop }) => run.automatic && run.silent === shadow && !begun && !stop,
  );
  // But a head that has been seen before may have a pass on it, which must not stand meanwhile.
  const isNewHead =
    !(await checkOnRecord(request.thread, pull, admission)) &&
    request.trigger.kind === "push" &&
    !request.trigger.label;
  if (waiting && isNewHead) return undefined;

  if (pull.head.inFork && !(await takeForkReview(request, admission))) {
    return notReviewed(
      "capped",
      `This repository has had its ${config.forkReviews.perDay} automatic reviews of forks today.`,
    );
  }
  const choices = { ...order.choices, dollars: pull.head.inFork ? config.forkReviews.dollars : undefined };
  const started = await startRun(ask, { ...order, choices }, admission, {
    posts: shadow ? [] : [checkStarted(pull.head.commit)],
  });
  return typeof started === "string" ? notReviewed("not started", started) : undefined;
}

async function takeForkReview(
  { id, thread }: Request,
  { store, config, clock }: Admission,
): Promise<boolean> {
  const today = { repo: thread.repo, number: Math.floor(clock.now() / DAY) };
  const { requests } = await store.update(forkReviews, today, (old) =>
    old.requests.includes(id) || old.requests.length >= config.forkReviews.perDay
      ? undefined
      : { value: { requests: [...old.requests, id] } },
  );
  return requests.includes(id);
}

export async function stopReviews({ thread, sender }: Request, { runs }: Admission): Promise<void> {
  for (const { run } of (await runs.inLane(reviewLane(thread))).toReversed()) {
    await runs.stop(run.id, { how: "now", by: sender.login, reason: "The pull request was closed." });
  }
}
