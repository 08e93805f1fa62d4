import type { Post } from "../../../queue/records/post.ts";
import type { Attempt, Outcome } from "../channel.ts";
import { outcomeOf, type RepoApi } from "./api.ts";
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
