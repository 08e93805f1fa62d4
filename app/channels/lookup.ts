import type { Person, Repo, Thread } from "../../queue/records/thread.ts";

export interface Issue extends Pick<Thread, "number" | "kind"> {
  title: string;
  /** Markdown, as typed. */
  body: string;
  author: Person;
  state: string;
  labels: string[];
  url: string;
}

export interface ChangedFile {
  path: string;
  status: string;
  /** Missing for a binary or a very large change. */
  patch?: string;
}

export type Entry =
  | { kind: "file"; data: Buffer }
  | { kind: "directory"; names: string[] }
  | { kind: "unreadable" };

export interface Check {
  name: string;
  state: string;
  /** What it said, if it did not pass. */
  detail?: string;
}

export interface NewIssue {
  title: string;
  /** Finished Markdown. */
  body: string;
  labels: string[];
  /** Two with the same id are the same issue. */
  id: string;
  /** An earlier try, at this time, may have landed. */
  triedAt?: number;
}

/** What the agents' tools may ask of a channel. Each answer holds nothing from outside the repository that it is given. */
export interface Lookup {
  /** The repository called `owner/name`, if the app can read it on behalf of `from`. */
  repository(from: Repo, fullName: string): Promise<Repo | undefined>;
  issue(repo: Repo, number: number): Promise<Issue | undefined>;
  changes(repo: Repo, pull: number): Promise<ChangedFile[]>;
  entry(repo: Repo, path: string, ref?: string): Promise<Entry | undefined>;
  searchIssues(repo: Repo, kind: Thread["kind"], query: string): Promise<{ total: number; found: Issue[] }>;
  searchCode(
    repo: Repo,
    query: string,
  ): Promise<{ total: number; found: { path: string; excerpts: string[] }[] }>;
  checks(repo: Repo, ref: string): Promise<Check[]>;
  labels(repo: Repo): Promise<string[]>;
  /** Safe to repeat. */
  relabel(repo: Repo, number: number, add: string[], remove: string[]): Promise<void>;
  ensureIssue(repo: Repo, issue: NewIssue): Promise<Issue>;
}
