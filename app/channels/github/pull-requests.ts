import type { PullRequests } from "../pull-requests.ts";
import type { GitHubAccess } from "./api.ts";

export function githubPullRequests(_access: GitHubAccess): PullRequests {
  return {};
}
