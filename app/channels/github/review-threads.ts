import { z } from "zod";
import { readHidden } from "../markdown/hidden.ts";
import type { ReviewThread } from "../pull-requests.ts";
import type { RepoApi } from "./api.ts";

const LIST = `query ($owner: String!, $repo: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id
          isResolved
          resolvedBy { databaseId login }
          comments(first: 1) { nodes { fullDatabaseId body viewerDidAuthor } }
        }
      }
    }
  }
}`;
const RESOLVE = `mutation ($id: ID!) { resolveReviewThread(input: { threadId: $id }) { thread { id } } }`;

const Root = z.object({ fullDatabaseId: z.coerce.number(), body: z.string(), viewerDidAuthor: z.boolean() });
const Threads = z.object({
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
  nodes: z.array(
    z.object({
      id: z.string(),
      isResolved: z.boolean(),
      resolvedBy: z.object({ databaseId: z.number(), login: z.string() }).nullable(),
      comments: z.object({ nodes: z.array(Root) }),
    }),
  ),
});
const Page = z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads: Threads }) }) });
const Refused = z.object({ errors: z.array(z.object({ type: z.enum(["FORBIDDEN", "NOT_FOUND"]) })) });

export async function reviewThreads({ octokit, repo }: RepoApi, number: number): Promise<ReviewThread[]> {
  const all: ReviewThread[] = [];
  for (let after: string | null = null; ;) {
    const page = Page.parse(await octokit.graphql(LIST, { ...repo, number, after }));
    const { nodes, pageInfo } = page.repository.pullRequest.reviewThreads;
    for (const { id, isResolved, resolvedBy: by, comments } of nodes) {
      const [root] = comments.nodes;
      if (!root) continue;
      all.push({
        id,
        rootId: root.fullDatabaseId,
        finding: root.viewerDidAuthor ? readHidden(root.body, "finding") : undefined,
        resolved: isResolved,
        resolvedBy: by
          ? { id: by.databaseId, login: by.login, kind: by.login.endsWith("[bot]") ? "bot" : "user" }
          : undefined,
      });
    }
    if (!pageInfo.hasNextPage) return all;
    after = pageInfo.endCursor;
  }
}

/** Leaves the thread as it is if it is gone, or if the token lacks `contents: write`. GraphQL says so with a 200. */
export async function resolveThread({ octokit }: RepoApi, id: string): Promise<void> {
  await octokit.graphql(RESOLVE, { id }).catch((error: unknown) => {
    if (!Refused.safeParse(error).success) throw error;
  });
}
