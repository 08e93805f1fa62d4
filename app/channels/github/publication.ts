import { type Content, type Post, postId } from "../../../queue/records/post.ts";
import type { Attempt } from "../channel.ts";
import type { RepoApi } from "./api.ts";
import { isMarked } from "./marker.ts";

export const PAGE = { per_page: 100 };

export type Of<Kind> = Extract<Content, { kind: Kind }>;

export interface Landed {
  id: number | bigint;
  html_url?: string | null;
}

/** One try at one post. */
export class Publication {
  readonly api: RepoApi;
  readonly post: Post;
  readonly attempt: Attempt;
  /** What its marker says. */
  readonly id: string;

  constructor(api: RepoApi, post: Post, attempt: Attempt) {
    this.api = api;
    this.post = post;
    this.attempt = attempt;
    this.id = postId(post.name, post.content);
  }

  /** The post, if an earlier try delivered it. */
  async landed(
    list: () => Promise<(Landed & Parameters<typeof isMarked>[0])[]>,
  ): Promise<Landed | undefined> {
    if (!this.attempt.isRetry) return undefined;
    return (await list()).find((post) => isMarked(post, this.api.login, this.id));
  }
}
