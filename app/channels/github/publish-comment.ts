import type { Receipt } from "../../../queue/records/post.ts";
import { paragraphs } from "../markdown/write.ts";
import { unless } from "./api.ts";
import { isMarked, marked } from "./marker.ts";
import { type Landed, type Of, PAGE, type Publication } from "./publication.ts";

/** GitHub keeps one reaction of a kind from each user, so this needs no look first. Reviews take none. */
export async function react(publication: Publication, { origin }: Of<"reaction">): Promise<Landed> {
  const { reactions } = publication.api.octokit;
  const eyes = { ...publication.api.repo, content: "eyes" } as const;
  const { data } = await (origin.kind === "comment"
    ? reactions.createForIssueComment({ ...eyes, comment_id: origin.id })
    : origin.kind === "review-comment"
      ? reactions.createForPullRequestReviewComment({ ...eyes, comment_id: origin.id })
      : reactions.createForIssue({ ...eyes, issue_number: publication.post.thread.number }));
  return data;
}

export async function comment(publication: Publication, content: Of<"comment">): Promise<Landed> {
  const { octokit, repo } = publication.api;
  const issue = { ...repo, issue_number: publication.post.thread.number };
  const pull = { ...repo, pull_number: publication.post.thread.number };
  const earlier = await publication.landed(async () => [
    ...(await octokit.paginate(octokit.issues.listComments, { ...issue, ...PAGE })),
    ...(content.replyTo
      ? await octokit.paginate(octokit.pulls.listReviewComments, { ...pull, ...PAGE })
      : []),
  ]);
  if (earlier) return earlier;

  const lead = content.announcesPull && announcement(await publication.attempt.receipt("pull"));
  const body = marked(paragraphs(lead, content.body), publication.id);
  await publication.attempt.confirm();
  // If the review thread is gone, the answer goes to the pull request itself.
  const reply =
    content.replyTo &&
    (await unless(
      [404, 422],
      octokit.pulls.createReplyForReviewComment({ ...pull, comment_id: content.replyTo, body }),
    ));
  return (reply || (await octokit.issues.createComment({ ...issue, body }))).data;
}

/** Makes, edits or deletes the one status comment of its name. If someone has deleted it, it stays gone. */
export async function status(
  { api, post, attempt, id }: Publication,
  content: Of<"status">,
): Promise<Landed> {
  const { octokit, repo } = api;
  const issue = { ...repo, issue_number: post.thread.number };
  const find = async () =>
    (await octokit.paginate(octokit.issues.listComments, { ...issue, ...PAGE })).find((one) =>
      isMarked(one, api.login, id),
    );
  const receipt = await attempt.receipt("status", content.key);
  const known = receipt?.id ? receipt : attempt.isRetry && (await find());
  await attempt.confirm();
  if (content.body === null) {
    if (known) await unless([404], octokit.issues.deleteComment({ ...repo, comment_id: Number(known.id) }));
    return { id: 0 };
  }
  const body = marked(content.body, id);
  if (!known) return (await octokit.issues.createComment({ ...issue, body })).data;
  return (
    (await unless([404], octokit.issues.updateComment({ ...repo, comment_id: Number(known.id), body })))
      ?.data ?? known
  );
}

function announcement(pull: Receipt | undefined): string {
  return pull
    ? `Opened ${pull.url}`
    : "GitHub would not open a pull request. You can open one from the branch below.";
}
