import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Git, Remote } from "./git.ts";

/** The worker's bare copy of one repository. Runs borrow its objects, read-only. */
export class Mirror {
  readonly git: Git;
  readonly remote: Remote;

  private constructor(git: Git, remote: Remote) {
    this.git = git;
    this.remote = remote;
  }

  static async open(git: Git, remote: Remote, signal: AbortSignal): Promise<Mirror> {
    if (!existsSync(git.dir)) {
      const draft = await mkdtemp(`${git.dir}-`);
      // Readable by the boxes' user. The directory above keeps everyone else out.
      await git.at(draft).text(["init", "--bare", "--quiet", "--template=", "--shared=0644"], { signal });
      await rename(draft, git.dir).catch(async (error: unknown) => {
        await rm(draft, { recursive: true });
        if (!existsSync(git.dir)) throw error;
      });
    }
    return new Mirror(git, remote);
  }

  get objects(): string {
    return join(this.git.dir, "objects");
  }

  /** Where history is cut off, if the remote is a shallow clone. */
  get shallow(): Buffer | undefined {
    const file = join(this.git.dir, "shallow");
    return existsSync(file) ? readFileSync(file) : undefined;
  }

  /** Fetches those of `commits` that it lacks. */
  async ensure(commits: string[], signal: AbortSignal): Promise<void> {
    const input = Buffer.from([...new Set(commits)].map((commit) => `${commit}\n`).join(""));
    const found = await this.git.text(["cat-file", "--batch-check"], { signal, input });
    const missing = found.match(/^\w+(?= missing$)/gm);
    if (missing) await this.fetch(missing, signal);
  }

  /** Fetches full ref names or commit ids, in one call, and returns the commit of each. */
  async fetch<const Sources extends string[]>(
    sources: Sources,
    signal: AbortSignal,
  ): Promise<{ [Index in keyof Sources]: string }> {
    // Kept under hashed names: a branch `a` that was deleted would otherwise block a new `a/b`.
    const kept = (source: string) => `refs/fetched/${createHash("sha1").update(source).digest("hex")}`;
    const refspecs = sources.map((source) => `+${source}:${kept(source)}`);
    await this.git.text(
      [
        "fetch",
        "--quiet",
        "--no-tags",
        "--update-shallow",
        "--no-write-fetch-head",
        "--",
        this.remote.url,
        ...refspecs,
      ],
      {
        signal,
        remote: this.remote,
        lock: `${this.git.dir}.lock`,
      },
    );
    const commits = await this.git.text(["rev-parse", ...sources.map(kept)], { signal });
    return commits.split("\n") as { [Index in keyof Sources]: string };
  }
}
