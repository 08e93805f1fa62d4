import { z } from "zod";
import { MINUTE } from "../../../queue/clock.ts";
import type { Repo, Thread } from "../../../queue/records/thread.ts";
import type { Check, Entry, Issue, Lookup, NewIssue } from "../lookup.ts";
import { type GitHubAccess, type RepoApi, unless } from "./api.ts";
import { isMarked, marked } from "./marker.ts";
import { Account, Body, Repository } from "./payloads.ts";
import { PAGE } from "./publication.ts";

const RESULTS = 30;
/** How many failed checks have their annotations read. */
const EXPLAINED = 5;

const IssuePayload = z
  .object({
    number: z.number(),
    title: z.string(),
    body: Body,
    user: Account,
    state: z.string(),
    html_url: z.string(),
    labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])),
    pull_request: z.object({ merged_at: z.string().nullish() }).nullish(),
  })
  .transform(({ user, html_url, pull_request, ...issue }): Issue => ({
    ...issue,
    author: user,
    url: html_url,
    kind: pull_request ? "pull" : "issue",
    state: pull_request?.merged_at ? "merged" : issue.state,
  }));

export function githubLookup(access: GitHubAccess): Lookup {
  return {
    repository: (from, fullName) => repository(access, from, fullName),

    async issue(repo, number) {
      const api = access.api(repo);
      const got = await unless([404, 410], api.octokit.issues.get({ ...api.repo, issue_number: number }));
      const issue = got && IssuePayload.parse(got.data);
      // GitHub redirects to an issue that was moved.
      return issue && isIn(repo, issue.url) ? issue : undefined;
    },

    async changes(repo, pull_number) {
      const { octokit, repo: where } = access.api(repo);
      const files = await octokit.paginate(octokit.pulls.listFiles, { ...where, pull_number, ...PAGE });
      return files.map(({ filename, status, patch }) => ({ path: filename, status, patch }));
    },

    entry: (repo, path, ref) => entry(access.api(repo), path, ref),

    async searchIssues(repo, kind, query) {
      const q = `${scoped(repo, query)} ${KIND[kind]}`;
      const { data } = await access.api(repo).octokit.request("GET /search/issues", { q, per_page: RESULTS });
      const found = IssuePayload.array().parse(data.items);
      return { total: data.total_count, found: found.filter(({ url }) => isIn(repo, url)) };
    },

    async searchCode(repo, query) {
      const asked = { q: scoped(repo, query), per_page: RESULTS, mediaType: { format: "text-match" } };
      const { data } = await access.api(repo).octokit.search.code(asked);
      const found = data.items
        .filter(({ html_url }) => isIn(repo, html_url))
        .map(({ path, text_matches = [] }) => ({
          path,
          excerpts: text_matches.map(({ fragment }) => fragment ?? ""),
        }));
      return { total: data.total_count, found };
    },

    checks: (repo, ref) => checks(access.api(repo), ref),

    async labels(repo) {
      const { octokit, repo: where } = access.api(repo);
      return (await octokit.paginate(octokit.issues.listLabelsForRepo, { ...where, ...PAGE })).map(
        ({ name }) => name,
      );
    },

    async relabel(repo, issue_number, add, remove) {
      const { octokit, repo: where } = access.api(repo);
      if (add.length > 0) await octokit.issues.addLabels({ ...where, issue_number, labels: add });
      for (const name of remove)
        await unless([404], octokit.issues.removeLabel({ ...where, issue_number, name }));
    },

    ensureIssue: (repo, issue) => ensureIssue(access.api(repo), issue),
  };
}

const KIND: Record<Thread["kind"], string> = { issue: "is:issue", pull: "is:pull-request" };

const isIn = (repo: Repo, url: string) => url.toLowerCase().startsWith(`${repo.webUrl.toLowerCase()}/`);

/** A second `repo:` would widen the search, and even a count of results tells something. */
function scoped({ owner, name }: Repo, query: string): string {
  if (/\b(repo|org|user|owner|enterprise):/i.test(query) || /\bOR\b/.test(query))
    throw new Error("Leave OR, repo:, org: and user: out of the query. It covers one repository.");
  return `repo:${owner}/${name} ${query}`;
}

async function repository(access: GitHubAccess, from: Repo, fullName: string): Promise<Repo | undefined> {
  const [owner = "", name = ""] = fullName.split("/");
  const readWithTokenOf = async (id: number) => {
    const api = access.api({ ...from, id, owner, name });
    const got = await unless([403, 404, 422], api.octokit.repos.get(api.repo));
    const found = got && Repository.parse(got.data);
    // GitHub redirects from an old name, to a repository that nobody listed.
    if (!found || `${found.owner.login}/${found.name}`.toLowerCase() !== fullName.toLowerCase())
      return undefined;
    const { html_url: webUrl, clone_url: cloneUrl, default_branch: defaultBranch } = found;
    const repo = { ...from, owner, name, webUrl, cloneUrl, defaultBranch, private: found.private };
    return { ...repo, id: id && !found.private ? id : found.id };
  };
  // Id 0 asks for a token by name. Outside the installation only public repositories can be read, and any token will do.
  const installed = owner.toLowerCase() === from.owner.toLowerCase() && (await readWithTokenOf(0));
  return installed || readWithTokenOf(from.id);
}

async function entry({ octokit, repo }: RepoApi, path: string, ref?: string): Promise<Entry | undefined> {
  const data = (await unless([404], octokit.repos.getContent({ ...repo, path, ref })))?.data;
  if (!data) return undefined;
  if (Array.isArray(data))
    return { kind: "directory", names: data.map(({ name, type }) => (type === "dir" ? `${name}/` : name)) };
  return data.type === "file" && data.encoding === "base64"
    ? { kind: "file", data: Buffer.from(data.content, "base64") }
    : { kind: "unreadable" };
}

async function checks({ octokit, repo }: RepoApi, ref: string): Promise<Check[]> {
  const [runs, statuses] = await Promise.all([
    octokit.paginate(octokit.checks.listForRef, { ...repo, ref, ...PAGE }),
    // These need a permission that an installation may not have given.
    unless([403], octokit.repos.getCombinedStatusForRef({ ...repo, ref, ...PAGE })),
  ]);
  const failed = runs.filter(
    ({ conclusion }) => conclusion && !["success", "skipped", "neutral"].includes(conclusion),
  );
  const explain = async ({ id, output }: (typeof runs)[number]) => {
    const { data } = await octokit.checks.listAnnotations({ ...repo, check_run_id: Number(id) });
    const places = data.map(({ path, start_line, message }) => `${path}:${start_line}: ${message}`);
    return [output.title, output.summary, ...places].filter(Boolean).join("\n\n");
  };
  const described = runs.map(async (run) => ({
    name: run.name,
    state: run.conclusion ?? run.status,
    detail: failed.slice(0, EXPLAINED).includes(run) ? await explain(run) : undefined,
  }));
  return [
    ...(await Promise.all(described)),
    ...(statuses?.data.statuses ?? []).map(({ context, state, description }) => ({
      name: context,
      state,
      detail: (state !== "success" && description) || undefined,
    })),
  ];
}

async function ensureIssue(
  { octokit, repo, login }: RepoApi,
  { id, triedAt, body, ...fields }: NewIssue,
): Promise<Issue> {
  if (triedAt !== undefined) {
    // Our clock and GitHub's may differ.
    const since = new Date(triedAt - 10 * MINUTE).toISOString();
    const recent = await octokit.paginate(octokit.issues.listForRepo, {
      ...repo,
      since,
      state: "all",
      ...PAGE,
    });
    const earlier = recent.find((issue) => isMarked(issue, login, id));
    if (earlier) return IssuePayload.parse(earlier);
  }
  return IssuePayload.parse(
    (await octokit.issues.create({ ...repo, ...fields, body: marked(body, id) })).data,
  );
}
