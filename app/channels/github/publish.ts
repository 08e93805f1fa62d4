import { MINUTE, SECOND } from "../../../queue/clock.ts";
import { messageOf } from "../../../queue/errors.ts";
import type { Post } from "../../../queue/records/post.ts";
import type { Attempt, Outcome } from "../channel.ts";
import { failureOf, type RepoApi } from "./api.ts";
import { type Landed, Publication } from "./publication.ts";
import { comment, react, status } from "./publish-comment.ts";
import { publishOnPull } from "./publish-pull.ts";

/** Delivers one post, once. */
export async function publish(api: RepoApi, post: Post, attempt: Attempt, now: number): Promise<Outcome> {
  try {
    const { id, html_url } = await deliver(new Publication(api, post, attempt));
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

function deliver(publication: Publication): Promise<Landed> {
  const { content } = publication.post;
  switch (content.kind) {
    case "reaction":
      return react(publication, content);
    case "comment":
      return comment(publication, content);
    case "status":
      return status(publication, content);
    case "request":
    case "slack":
      throw new Error(`A post of the kind ${content.kind} is not for GitHub.`);
    default:
      return publishOnPull(publication, content);
  }
}
