import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type Git, GitError } from "./git.ts";
import type { Mirror } from "./mirror.ts";

/** Commits that came out of a box, held in a repository of their own, so that they never enter the mirror. */
export class Outgoing implements AsyncDisposable {
  readonly git: Git;
  readonly head: string;
  readonly #mirror: Mirror;

  private constructor(git: Git, head: string, mirror: Mirror) {
    this.git = git;
    this.head = head;
    this.#mirror = mirror;
  }

  /** Throws unless the bundle is sound and gives `head` a whole history. */
  static async receive(mirror: Mirror, bundle: Buffer, head: string, signal: AbortSignal): Promise<Outgoing> {
    const git = mirror.git.at(await mkdtemp(`${mirror.git.dir}-outgoing-`));
    const outgoing = new Outgoing(git, head, mirror);
    try {
      await git.text(["init", "--bare", "--quiet", "--template="], { signal });
      await mkdir(join(git.dir, "objects/info"), { recursive: true });
      await writeFile(join(git.dir, "objects/info/alternates"), `${mirror.objects}\n`);
      // A bundle is a header, a blank line and a pack. `git bundle` would not check the objects; this does.
      const pack = bundle.subarray(bundle.indexOf("\n\n") + 2);
      await git.text(["index-pack", "--stdin", "--strict", "--fix-thin"], { signal, input: pack });
      await git.text(["rev-list", "--quiet", "--objects", `${head}^{commit}`, "--not", "--alternate-refs"], {
        signal,
      });
      return outgoing;
    } catch (error) {
      await outgoing[Symbol.asyncDispose]();
      throw error;
    }
  }

  contains(commit: string, signal: AbortSignal): Promise<boolean> {
    return this.git.succeeds(["merge-base", "--is-ancestor", commit, this.head], { signal });
  }

  /** Every path that a commit after `bases` touches, even if a later one undoes it. A merge counts for its own edits. */
  async touchedPaths(bases: string[], signal: AbortSignal): Promise<string[]> {
    const args = [
      "log",
      "--format=",
      "--name-only",
      "--no-renames",
      "-c",
      "-z",
      this.head,
      "--not",
      ...bases,
    ];
    return [...new Set((await this.git.text(args, { signal })).split("\0").filter(Boolean))];
  }

  /**
   * Moves the remote's branch from `expected` (undefined: no such branch) to `head`, which must contain it.
   * Returns false, and changes nothing, if the branch is somewhere else.
   */
  async push(branch: string, expected: string | undefined, signal: AbortSignal): Promise<boolean> {
    if (expected && !(await this.contains(expected, signal))) {
      throw new Error(
        `HEAD no longer contains ${expected}, which is already on the branch. Add commits on top of it.`,
      );
    }
    const { remote } = this.#mirror;
    const ref = `refs/heads/${branch}`;
    const args = ["push", "--porcelain", `--force-with-lease=${ref}:${expected ?? ""}`, "--", remote.url];
    try {
      await this.git.text([...args, `${this.head}:${ref}`], { signal, remote });
      return true;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      const refusal = /^!\t.*\t(.*)$/m.exec(error.stdout)?.[1];
      if (refusal === "[rejected] (stale info)") return false;
      throw refusal ? new Error(`The push was refused: ${refusal}`) : error;
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.git.dir, { recursive: true, force: true });
  }
}
