import { MINUTE, SECOND } from "../../../queue/clock.ts";
import { messageOf } from "../../../queue/errors.ts";
import { type Content, type Post, postId, type Receipt } from "../../../queue/records/post.ts";
import type { Attempt, Outcome } from "../channel.ts";
import { clip, paragraphs } from "../markdown/write.ts";
import { failureOf, type RepoApi, unless } from "./api.ts";
import { isMarked, marked, MAX_BODY } from "./marker.ts";

export const CHECK_NAME = "Switchboard review";
const PAGE = { per_page: 100 };

type Of<Kind> = Extract<Content, { kind: Kind }>;
interface Landed {
  id: number | bigint;
  html_url?: string | null;
}

/** Delivers one post, once. */
export async function publish(api: RepoApi, post: Post, attempt: Attempt, now: number): Promise<Outcome> {
  try {
    const { id, html_url } = await new Publication(api, post, attempt).deliver();
    return { kind: "delivered", receipt: { id: Number(id), url: html_url ?? "" } };
  } catch (error) {
    return outcomeOf(error, now);
  }
}

function outcomeOf(error: unknown, now: number): Outcome {
  const reason = messageOf(error);
  const failure = failureOf(error);
  if (!failure || failure.status >= 500 || [401, 408].includes(failure.status))
    return { kind: "later", reason };

  const { headers } = failure.response;
  if (headers["retry-after"])
    return { kind: "later", reason, waitMs: Number(headers["retry-after"]) * SECOND || MINUTE };
  if ([403, 429].includes(failure.status) && headers["x-ratelimit-remaining"] === "0") {
    return {
      kind: "later",
      reason,
      waitMs: Math.max(SECOND, Number(headers["x-ratelimit-reset"]) * SECOND - now) || MINUTE,
    };
  }
  // GitHub marks a secondary limit by its wording alone, as a 403 or a 422.
  const throttled = failure.status === 429 || /rate limit|submitted too quickly/i.test(reason);
  return throttled ? { kind: "later", reason, waitMs: MINUTE } : { kind: "refused", reason };
}

class Publication {
  readonly #api: RepoApi;
  readonly #post: Post;
  readonly #attempt: Attempt;
  readonly #id: string;

  constructor(api: RepoApi, post: Post, attempt: Attempt) {
    this.#api = api;
    this.#post = post;
    this.#attempt = attempt;
    this.#id = postId(post.name, post.content.kind);
  }

  deliver(): Promise<Landed> {
    const { content } = this.#post;
    switch (content.kind) {
      case "reaction":
        return this.#react(content);
      case "comment":
        return this.#comment(content);
      case "review":
        return this.#review(content);
      case "check-started":
      case "check-ended":
        return this.#check(content);
      case "pull":
        return this.#openPull(content);
    }
  }

  /** GitHub keeps one reaction of a kind from each user, so this needs no look first. Reviews take none. */
  async #react({ origin }: Of<"reaction">): Promise<Landed> {
    const { reactions } = this.#api.octokit;
    const eyes = { ...this.#api.repo, content: "eyes" } as const;
    const { data } = await (origin.kind === "comment"
      ? reactions.createForIssueComment({ ...eyes, comment_id: origin.id })
      : origin.kind === "review-comment"
        ? reactions.createForPullRequestReviewComment({ ...eyes, comment_id: origin.id })
        : reactions.createForIssue({ ...eyes, issue_number: this.#post.thread.number }));
    return data;
  }

  async #comment(content: Of<"comment">): Promise<Landed> {
    const { octokit, repo } = this.#api;
    const issue = { ...repo, issue_number: this.#post.thread.number };
    const pull = { ...repo, pull_number: this.#post.thread.number };
    const earlier = await this.#landed(async () => [
      ...(await octokit.paginate(octokit.issues.listComments, { ...issue, ...PAGE })),
      ...(content.replyTo
        ? await octokit.paginate(octokit.pulls.listReviewComments, { ...pull, ...PAGE })
        : []),
    ]);
    if (earlier) return earlier;

    const lead = content.announcesPull && announcement(await this.#attempt.receipt("pull"));
    const body = marked(paragraphs(lead, content.body), this.#id);
    await this.#attempt.confirm();
    // If the review thread is gone, the answer goes to the pull request itself.
    const reply =
      content.replyTo &&
      (await unless(
        [404, 422],
        octokit.pulls.createReplyForReviewComment({ ...pull, comment_id: content.replyTo, body }),
      ));
    return (reply || (await octokit.issues.createComment({ ...issue, body }))).data;
  }

  async #review({ head, body, comments, plainBody }: Of<"review">): Promise<Landed> {
    const { octokit, repo } = this.#api;
    const pull = { ...repo, pull_number: this.#post.thread.number };
    const earlier = await this.#landed(() =>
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
    await this.#attempt.confirm();
    // One anchor that GitHub dislikes fails the whole review, and it does not say which.
    const whole = await unless(
      [422],
      octokit.pulls.createReview({ ...review, body: marked(body, this.#id), comments: inline }),
    );
    return (whole ?? (await octokit.pulls.createReview({ ...review, body: marked(plainBody, this.#id) })))
      .data;
  }

  async #check(content: Of<"check-started" | "check-ended">): Promise<Landed> {
    const { octokit, repo } = this.#api;
    const external_id = this.#post.name;
    const find = async () => {
      const query = { ...repo, ...PAGE, ref: content.head, check_name: CHECK_NAME, filter: "all" } as const;
      return (await octokit.paginate(octokit.checks.listForRef, query)).find(
        (run) => run.external_id === external_id,
      );
    };
    const started =
      (await this.#attempt.receipt("check-started")) ?? (this.#attempt.isRetry ? await find() : undefined);
    const fresh = { ...repo, name: CHECK_NAME, head_sha: content.head, external_id };
    await this.#attempt.confirm();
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

  async #openPull({ branch, base, title, body }: Of<"pull">): Promise<Landed> {
    const { octokit, repo } = this.#api;
    // The branch is ours and has one pull request, so no marker is needed to know it.
    const earlier =
      this.#attempt.isRetry &&
      (await octokit.pulls.list({ ...repo, head: `${repo.owner}:${branch}`, state: "all" })).data[0];
    if (earlier) return earlier;
    await this.#attempt.confirm();
    return (await octokit.pulls.create({ ...repo, head: branch, base, title, body: marked(body, this.#id) }))
      .data;
  }

  /** The post, if an earlier try delivered it. */
  async #landed(
    list: () => Promise<(Landed & Parameters<typeof isMarked>[0])[]>,
  ): Promise<Landed | undefined> {
    if (!this.#attempt.isRetry) return undefined;
    return (await list()).find((post) => isMarked(post, this.#api.login, this.#id));
  }
}

function announcement(pull: Receipt | undefined): string {
  return pull
    ? `Opened ${pull.url}`
    : "GitHub would not open a pull request. You can open one from the branch below.";
}
