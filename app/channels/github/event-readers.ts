// What each of GitHub's events says, in our terms.
import { z } from "zod";
import type { Origin, Request, Trigger } from "../../../queue/records/request.ts";
import type { Person, Thread } from "../../../queue/records/thread.ts";
import { readHidden } from "../markdown/hidden.ts";
import { CHECK_NAME } from "../pull-requests.ts";
import {
  Account,
  Comment,
  Issue,
  PullRequest,
  pullState,
  Review,
  ReviewComment,
  Sha,
  subjectOf,
} from "./payloads.ts";

export interface Happening {
  number: number;
  kind: Thread["kind"];
  /** Missing from the events that do not carry it. */
  about?: { subject: Request["subject"]; at: number };
  /** Text that may mention us. */
  said?: { origin: Origin; text: string; author: Person; createdAt: number };
  /** What it asks of us with no mention. */
  trigger?: Trigger;
}

/** `login` is ours. */
type Reader = (payload: unknown, login: string) => Happening | undefined;

function reader<Shape extends z.ZodRawShape>(
  shape: Shape,
  read: (event: z.infer<z.ZodObject<Shape>>, login: string) => Happening | undefined,
): Reader {
  const schema = z.object(shape);
  return (payload, login) => read(schema.parse(payload), login);
}

type Subject = z.infer<typeof Issue>;
const on = (kind: Thread["kind"], subject: Subject, rest: Partial<Happening>): Happening => ({
  number: subject.number,
  kind,
  about: { subject: subjectOf(subject), at: subject.updated_at },
  ...rest,
});
const description = ({ body, user, updated_at }: Subject) =>
  ({ origin: { kind: "description" }, text: body, author: user, createdAt: updated_at }) as const;

const pull_request = PullRequest;
const label = z.object({ name: z.string() });

function push(
  pull: z.infer<typeof PullRequest>,
  login: string,
  more: { opened?: boolean; label?: string } = {},
) {
  const trigger = { kind: "push", pull: pullState(pull, login), ...more } as const;
  return on("pull", pull, pull.state === "open" ? { trigger } : {});
}

const pushed = reader({ pull_request }, (event, login) => push(event.pull_request, login));
const relabelled = reader(
  { pull_request, label: label.optional() },
  (event, login) => event.label && push(event.pull_request, login, { label: event.label.name }),
);
const thread = z.object({
  comments: z.array(z.object({ body: z.string(), user: Account, in_reply_to_id: z.number().nullish() })),
});
const resolution = (resolved: boolean) =>
  reader({ pull_request, thread }, (event, login) => {
    const root = event.thread.comments.find(({ in_reply_to_id }) => !in_reply_to_id);
    const finding = root?.user.login === login && readHidden(root.body, "finding");
    return finding
      ? on("pull", event.pull_request, { trigger: { kind: "resolved", finding, resolved } })
      : undefined;
  });
const onPull = (number: number, trigger: Trigger): Happening | undefined =>
  number > 0 ? { number, kind: "pull", trigger } : undefined;
const ci = (commit: string): Happening => ({ number: 0, kind: "pull", trigger: { kind: "ci", commit } });
const check_run = z.object({ name: z.string(), head_sha: Sha, external_id: z.string().nullish() });

/** Every event that we act on. */
export const readers: Record<string, Reader | undefined> = {
  "issues.opened": reader({ issue: Issue }, ({ issue }) => on("issue", issue, { said: description(issue) })),
  "issues.labeled": reader(
    { issue: Issue, label: label.optional() },
    (event) =>
      event.label && on("issue", event.issue, { trigger: { kind: "labelled", label: event.label.name } }),
  ),
  "issue_comment.created": reader({ issue: Issue, comment: Comment }, ({ issue, comment }) =>
    on(issue.pull_request ? "pull" : "issue", issue, { said: comment }),
  ),
  "pull_request.opened": reader({ pull_request }, (event, login) => ({
    ...push(event.pull_request, login, { opened: true }),
    said: description(event.pull_request),
  })),
  "pull_request.synchronize": pushed,
  "pull_request.reopened": pushed,
  "pull_request.ready_for_review": pushed,
  "pull_request.labeled": relabelled,
  "pull_request.unlabeled": relabelled,
  "pull_request.edited": reader(
    { pull_request, changes: z.object({ base: z.unknown().optional() }).optional() },
    (event, login) => (event.changes?.base ? push(event.pull_request, login) : undefined),
  ),
  "pull_request.closed": reader({ pull_request }, (event) =>
    on("pull", event.pull_request, { trigger: { kind: "closed" } }),
  ),
  "pull_request_review.submitted": reader({ pull_request, review: Review }, (event) =>
    on("pull", event.pull_request, { said: event.review }),
  ),
  "pull_request_review_comment.created": reader({ pull_request, comment: ReviewComment }, (event) =>
    on("pull", event.pull_request, { said: event.comment }),
  ),
  "pull_request_review_thread.resolved": resolution(true),
  "pull_request_review_thread.unresolved": resolution(false),
  "check_run.rerequested": reader({ check_run }, ({ check_run: { name, external_id } }) =>
    name === CHECK_NAME ? onPull(Number.parseInt(external_id ?? ""), { kind: "rerun" }) : undefined,
  ),
  "check_suite.rerequested": reader(
    { check_suite: z.object({ pull_requests: z.array(z.object({ number: z.number() })) }) },
    ({ check_suite }) => onPull(check_suite.pull_requests[0]?.number ?? 0, { kind: "rerun" }),
  ),
  "check_suite.completed": reader({ check_suite: z.object({ head_sha: Sha }) }, ({ check_suite }) =>
    ci(check_suite.head_sha),
  ),
  "check_run.completed": reader({ check_run }, ({ check_run: { name, head_sha } }) =>
    name === CHECK_NAME ? undefined : ci(head_sha),
  ),
  push: reader(
    { ref: z.string(), after: Sha, repository: z.object({ default_branch: z.string() }) },
    ({ ref, after: commit, repository: { default_branch: branch } }) =>
      ref === `refs/heads/${branch}`
        ? { number: 0, kind: "issue", trigger: { kind: "branch-moved", branch, commit } }
        : undefined,
  ),
  status: reader({ sha: Sha, state: z.string() }, ({ sha, state }) =>
    state === "pending" ? undefined : ci(sha),
  ),
  "merge_group.checks_requested": reader(
    { merge_group: z.object({ head_sha: Sha, head_ref: z.string() }) },
    ({ merge_group: { head_sha, head_ref } }) =>
      onPull(Number(/\/pr-(\d+)-[\da-f]+$/.exec(head_ref)?.[1]), { kind: "merge-group", commit: head_sha }),
  ),
};
