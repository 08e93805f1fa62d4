import { z } from "zod";
import { defineTool, type Tool } from "../../../harness/tool.ts";
import type { Repo } from "../../../queue/records/thread.ts";
import type { Issue, Lookup } from "../../channels/lookup.ts";
import { visibleText } from "../../channels/markdown/visible-text.ts";
import { fenced, paragraphs } from "../../channels/markdown/write.ts";
import { tagged } from "../briefing.ts";
import type { RunContext } from "../preset.ts";
import { cut, Page, PAGE_CHARS, pageOf, pageOfText } from "./pages.ts";
import { readableRepo } from "./readable.ts";

/** What a message costs besides its text. It also bounds how many people's rights one page asks for. */
const MESSAGE_OVERHEAD = 500;
const MOST_CHANGES = 3000;

/** Reads GitHub for any preset. */
export function githubTools(context: RunContext, lookup: Lookup): Tool[] {
  const tool = <Shape extends z.ZodRawShape>(
    name: string,
    description: string,
    shape: Shape,
    read: (repo: Repo, args: z.infer<z.ZodObject<Shape>>) => Promise<string>,
  ) =>
    defineTool({
      name,
      description,
      parameters: z.object({ ...shape, repo: z.string().optional() }) as z.ZodType<
        z.infer<z.ZodObject<Shape>> & { repo?: string }
      >,
      repeatable: true,
      run: async (args) => read(await readableRepo(context, lookup, args.repo), args),
    });

  /** A diff can take 30 requests, so its later pages are cut from the same text. */
  let lastDiff: { url: string; text: string } | undefined;

  return [
    tool(
      "github_issue",
      "Read an issue or pull request with its comments, or its diff.",
      { number: z.int(), diff: z.boolean().optional(), page: Page },
      async (repo, { number, diff, page }) => {
        const issue = await findIssue(lookup, repo, number);
        if (!diff) return showIssue(context, repo, issue, page);
        if (issue.url !== lastDiff?.url || (page ?? 1) === 1)
          lastDiff = { url: issue.url, text: await showChanges(lookup, repo, issue) };
        return pageOfText(lastDiff.text, page);
      },
    ),
    tool(
      "github_file",
      "Read a file or list a directory on GitHub, at ref or the default branch.",
      { path: z.string(), ref: z.string().optional(), page: Page },
      async (repo, { path, ref, page }) => pageOfText(await readEntry(lookup, repo, path, ref), page),
    ),
    tool(
      "github_search",
      "Search one repository, in GitHub's query syntax.",
      { in: z.enum(["issues", "pulls", "code"]), query: z.string() },
      async (repo, args) => cut(await search(lookup, repo, args.in, args.query), PAGE_CHARS),
    ),
    tool(
      "github_checks",
      "CI results for a branch, a commit, or a pull request as #12.",
      { ref: z.string() },
      async (repo, { ref }) => {
        const number = /^#(\d+)$/.exec(ref)?.[1];
        const pull = number && (await context.channel.pull({ repo, number: Number(number), kind: "pull" }));
        const checks = await lookup.checks(repo, pull ? pull.head.commit : ref);
        const details = checks.map(
          ({ name, detail }) => detail && tagged("message", { check: name }, cut(visibleText(detail), 4000)),
        );
        const states = checks.map(({ name, state }) => `${quoted(name)}: ${state}`);
        return cut(paragraphs(states.join("\n") || "It has no checks.", ...details), PAGE_CHARS);
      },
    ),
  ];
}

export async function findIssue(lookup: Lookup, repo: Repo, number: number): Promise<Issue> {
  const issue = await lookup.issue(repo, number);
  if (!issue) throw new Error(`${repo.owner}/${repo.name} has no #${number}.`);
  return issue;
}

/** A title or a name that someone chose, as its reader sees it. */
const quoted = (text: string) =>
  JSON.stringify(visibleText(text.replaceAll("<", "&lt;"))).replaceAll("<", "\\u003c");

function headline({ kind, number, state, title, labels }: Issue): string {
  const tags = labels.length > 0 ? `, labelled ${labels.map(quoted).join(", ")}` : "";
  return `${kind === "pull" ? "Pull request" : "Issue"} #${number}, ${state}${tags}: ${quoted(title)}`;
}

async function showIssue(
  { channel, run }: RunContext,
  repo: Repo,
  issue: Issue,
  page?: number,
): Promise<string> {
  const thread = { repo, number: issue.number, kind: issue.kind };
  const [messages, pull] = await Promise.all([
    channel.messages(thread),
    issue.kind === "pull" && channel.pull(thread),
  ]);
  const all = [{ author: issue.author, text: issue.body, ours: false, origin: undefined }, ...messages];
  const { parts, more } = pageOf(all, ({ text }) => text.length + MESSAGE_OVERHEAD, page);
  const shown = parts.map(async ({ author, text, ours, origin }) => {
    // What counts is a person's standing where the run works, not where they wrote.
    const rights = ours ? "you" : await channel.rights(run.request.thread.repo, author);
    const file = origin?.kind === "review-comment" ? origin.path : undefined;
    return tagged("message", { author: author.login, rights, file }, cut(visibleText(text), PAGE_CHARS));
  });
  return paragraphs(
    headline(issue),
    pull &&
      `It would merge ${JSON.stringify(pull.head.branch)}, at ${pull.head.commit}, into ${JSON.stringify(pull.baseBranch)}.`,
    ...(await Promise.all(shown)),
    more,
  );
}

async function showChanges(lookup: Lookup, repo: Repo, { kind, number }: Issue): Promise<string> {
  if (kind !== "pull") throw new Error(`#${number} is an issue, and has no diff.`);
  const files = (await lookup.changes(repo, number)).map(
    ({ path, status, patch }) =>
      `File ${JSON.stringify(path)}: ${status}${patch ? `\n${patch}` : ", not shown"}`,
  );
  const warning =
    files.length >= MOST_CHANGES &&
    `GitHub lists only the first ${MOST_CHANGES} files, so there may be more.`;
  return paragraphs(warning, files.join("\n\n") || "It changes nothing.");
}

async function readEntry(lookup: Lookup, repo: Repo, path: string, ref?: string): Promise<string> {
  const names = path.split("/").filter((name) => name !== "" && name !== ".");
  if (names.includes("..")) throw new Error("Give a path from the repository's root, without `..`.");
  const entry = await lookup.entry(repo, names.join("/"), ref);
  if (!entry) throw new Error(`There is no ${JSON.stringify(path)} at ${ref ?? repo.defaultBranch}.`);
  if (entry.kind === "directory") return entry.names.join("\n");
  if (entry.kind === "unreadable") throw new Error("That is a submodule, a link or a file over 1 MB.");
  if (entry.data.includes(0)) return `A binary file of ${entry.data.length} bytes.`;
  return entry.data.toString() || "The file is empty.";
}

async function search(
  lookup: Lookup,
  repo: Repo,
  among: "issues" | "pulls" | "code",
  query: string,
): Promise<string> {
  const counted = (total: number, results: string[]) =>
    [`${total} found${total > results.length ? `, ${results.length} shown` : ""}.`, ...results].join("\n");
  if (among === "code") {
    const { total, found } = await lookup.searchCode(repo, query);
    return counted(
      total,
      found.map(({ path, excerpts }) => `${JSON.stringify(path)}\n${fenced(excerpts.join("\n…\n"))}`),
    );
  }
  const { total, found } = await lookup.searchIssues(repo, among === "pulls" ? "pull" : "issue", query);
  return counted(total, found.map(headline));
}
