import type { Lookup } from "../lookup.ts";
import type { GitHubAccess } from "./api.ts";

export function githubLookup(_access: GitHubAccess): Lookup {
  return {};
}
