// The parts of GitHub's objects that we use. Nothing else is required, since real payloads differ from the published schema.
import { z } from "zod";
import type { PullState } from "../../../queue/records/pull-triggers.ts";
import type { Origin } from "../../../queue/records/request.ts";
import type { Person } from "../../../queue/records/thread.ts";

const KINDS: Record<string, Person["kind"] | undefined> = { User: "user", Bot: "bot" };

export const Account = z
  .object({ id: z.number(), login: z.string(), type: z.string().optional() })
  .nullish()
  .transform((account): Person => {
    const { id = 0, login = "ghost", type = "" } = account ?? {};
    return { id, login, kind: (login !== "ghost" && KINDS[type]) || "other" };
  });

export const Body = z
  .string()
  .nullish()
  .transform((body) => body ?? "");
export const Time = z
  .string()
  .transform((time) => Date.parse(time))
  .pipe(z.number());

export const Repository = z.object({
  id: z.number(),
  name: z.string(),
  owner: z.object({ login: z.string() }),
  clone_url: z.url({ protocol: /^https?$/ }),
  html_url: z.string(),
  default_branch: z.string(),
  private: z.boolean(),
});

export const Issue = z.object({
  number: z.number(),
  title: z.string(),
  body: Body,
  user: Account,
  updated_at: Time,
  pull_request: z.unknown().optional(),
});

export const Sha = z.string().regex(/^[\da-f]{40}$/);

export const PullRequest = Issue.extend({
  state: z.string(),
  draft: z.boolean().default(false),
  merged_at: z.string().nullish(),
  mergeable: z.boolean().nullish(),
  head: z.object({
    sha: Sha,
    ref: z.string(),
    repo: z.object({ id: z.number() }).nullish(),
  }),
  base: z.object({ ref: z.string(), sha: z.string(), repo: z.object({ id: z.number() }) }),
  labels: z.array(z.object({ name: z.string() })).default([]),
});

/** `login` is ours. */
export function pullState(pull: z.infer<typeof PullRequest>, login: string): PullState {
  const { head, base } = pull;
  return {
    state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
    head: { commit: head.sha, branch: head.ref, inFork: head.repo?.id !== base.repo.id },
    headRef: `refs/pull/${pull.number}/head`,
    baseBranch: base.ref,
    draft: pull.draft,
    labels: pull.labels.map(({ name }) => name),
    ours: pull.user.login === login,
  };
}

export const subjectOf = ({ title, body, user }: z.infer<typeof Issue>) => ({ title, body, author: user });

const Said = z.object({ id: z.number(), body: Body, user: Account });
const said = (
  { body, user }: z.infer<typeof Said>,
  origin: Origin,
  createdAt: number,
  updatedAt: number,
) => ({
  origin,
  author: user,
  text: body,
  createdAt,
  updatedAt,
});

export const Comment = Said.extend({ created_at: Time, updated_at: Time }).transform((comment) =>
  said(comment, { kind: "comment", id: comment.id }, comment.created_at, comment.updated_at),
);

export const Review = Said.extend({ submitted_at: Time.nullish() }).transform((review) =>
  said(review, { kind: "review", id: review.id }, review.submitted_at ?? 0, review.submitted_at ?? 0),
);

export const ReviewComment = Said.extend({
  created_at: Time,
  updated_at: Time,
  path: z.string(),
  diff_hunk: z.string(),
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullish(),
}).transform((comment) => {
  const { id, path, diff_hunk } = comment;
  // The commented line is the hunk's last, and a hunk can be a whole new file.
  const hunk = diff_hunk.split("\n").slice(-30).join("\n").slice(-5000);
  const ids = {
    id,
    rootId: comment.in_reply_to_id ?? id,
    reviewId: comment.pull_request_review_id ?? undefined,
  };
  const origin = { kind: "review-comment", ...ids, path, hunk } as const;
  return said(comment, origin, comment.created_at, comment.updated_at);
});
