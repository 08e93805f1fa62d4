import type { PullContent } from "../../../queue/records/pull-posts.ts";
import { clip } from "../markdown/write.ts";
import { unless } from "./api.ts";
import { marked, MAX_BODY } from "./marker.ts";
import { type Landed, type Of, PAGE, type Publication } from "./publication.ts";

export const CHECK_NAME = "Switchboard review";

export function publishOnPull(publication: Publication, content: PullContent): Promise<Landed> {
  switch (content.kind) {
    case "review":
      return review(publication, content);
    case "check-started":
    case "check-ended":
      return check(publication, content);
    case "pull":
      return openPull(publication, content);
  }
}

async function review(
  publication: Publication,
  { head, body, comments, plainBody }: Of<"review">,
): Promise<Landed> {
  const { octokit, repo } = publication.api;
  const pull = { ...repo, pull_number: publication.post.thread.number };
  const earlier = await publication.landed(() =>
    octokit.paginate(octokit.pulls.listReviews, { ...pull, ...PAGE }),
  );
  if (earlier) return earlier;

  const review = { ...pull, commit_id: head, event: "COMMENT" } as const;
  const inline = comments.map(({ path, line, startLine, body }) => ({
    path,
    line,
    side: "RIGHT",
    ...(startLine && { start_line: startLine, start_side: "RIGHT" }),
    body: clip(body, MAX_BODY),
  }));
  await publication.attempt.confirm();
  // One anchor that GitHub dislikes fails the whole review, and it does not say which.
  const whole = await unless(
    [422],
    octokit.pulls.createReview({ ...review, body: marked(body, publication.id), comments: inline }),
  );
  return (whole ?? (await octokit.pulls.createReview({ ...review, body: marked(plainBody, publication.id) })))
    .data;
}

async function check(
  publication: Publication,
  content: Of<"check-started" | "check-ended">,
): Promise<Landed> {
  const { octokit, repo } = publication.api;
  const external_id = publication.post.name;
  const find = async () => {
    const query = { ...repo, ...PAGE, ref: content.head, check_name: CHECK_NAME, filter: "all" } as const;
    return (await octokit.paginate(octokit.checks.listForRef, query)).find(
      (run) => run.external_id === external_id,
    );
  };
  const started =
    (await publication.attempt.receipt("check-started")) ??
    (publication.attempt.isRetry ? await find() : undefined);
  const fresh = { ...repo, name: CHECK_NAME, head_sha: content.head, external_id };
  await publication.attempt.confirm();
  if (content.kind === "check-started") {
    return started ?? (await octokit.checks.create({ ...fresh, status: "in_progress" })).data;
  }
  const { conclusion, title, summary } = content.result;
  // This limit counts bytes, and a UTF-16 unit takes up to three.
  const ended = {
    status: "completed",
    conclusion,
    output: { title, summary: clip(summary, 65_535 / 3) },
  } as const;
  const { data } = await (started
    ? octokit.checks.update({ ...repo, check_run_id: Number(started.id), ...ended })
    : octokit.checks.create({ ...fresh, ...ended }));
  return data;
}

async function openPull(
  publication: Publication,
  { branch, base, title, body }: Of<"pull">,
): Promise<Landed> {
  const { octokit, repo } = publication.api;
  // The branch is ours and has one pull request, so no marker is needed to know it.
  const earlier =
    publication.attempt.isRetry &&
    (await octokit.pulls.list({ ...repo, head: `${repo.owner}:${branch}`, state: "all" })).data[0];
  if (earlier) return earlier;
  await publication.attempt.confirm();
  return (
    await octokit.pulls.create({ ...repo, head: branch, base, title, body: marked(body, publication.id) })
  ).data;
}
