import { existsSync } from "node:fs";
import { cp, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { execa } from "execa";
import { SetupError } from "../../../queue/errors.ts";

/** Files that git does not track yet are part of a change, except those that tend to hold keys. */
const NEVER_NEW = [".env", ".env.*", "*.pem", "*.key", "id_rsa", "id_ed25519"];
const USUAL_BASES = ["origin/HEAD", "main", "master", "origin/main", "origin/master"];

/** The user's repository. It is only read, until `takeBranch`. */
export class LocalRepo {
  readonly name: string;
  /** A bare repository of ours, which borrows the user's objects. Runs fetch from it and push to it. */
  readonly remote: string;
  readonly #root: string;

  private constructor(root: string, remote: string) {
    this.#root = root;
    this.name = basename(root);
    this.remote = remote;
  }

  static async open(cwd: string, remote: string): Promise<LocalRepo> {
    const found = await execa("git", ["rev-parse", "--show-toplevel"], { cwd, reject: false });
    if (found.failed) throw new SetupError(`Run this inside a git repository. ${found.stderr}`);
    const repo = new LocalRepo(found.stdout, remote);
    if (!(await repo.commitOf("HEAD"))) throw new SetupError("This repository has no commit yet.");
    // In a hook, git's variables name the user's repository.
    await execa("git", ["init", "--quiet", "--bare", "--template=", remote], { env: repo.#apart });
    await writeFile(join(remote, "objects/info/alternates"), await repo.#path("objects"));
    const shallow = await repo.#path("shallow");
    if (existsSync(shallow)) await cp(shallow, join(remote, "shallow"));
    return repo;
  }

  commitOf(name: string): Promise<string | undefined> {
    return this.#tryGit(["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]);
  }

  async base(named: string | undefined): Promise<{ name: string; commit: string }> {
    for (const name of named ? [named] : USUAL_BASES) {
      const commit = await this.commitOf(name);
      if (commit) return { name, commit };
    }
    throw new SetupError(
      named
        ? `There is no branch or commit ${named}.`
        : "There is no main or master here. Name the base with --base.",
    );
  }

  async about(): Promise<{ branch: string; subject: string; name: string; email: string }> {
    const [branch, subject, name, email] = await Promise.all(
      [
        ["branch", "--show-current"],
        ["log", "-1", "--no-show-signature", "--format=%s"],
        ["config", "user.name"],
        ["config", "user.email"],
      ].map((args) => this.#tryGit(args)),
    );
    return {
      branch: branch || "detached",
      subject: subject ?? "",
      name: name || "Switchboard",
      email: email || "switchboard@localhost",
    };
  }

  /** The working tree as a commit: HEAD itself if nothing has changed. The user's index and objects stay as they are. */
  async snapshot(): Promise<string> {
    const index = join(this.remote, "index");
    const theirs = await this.#path("index");
    // git trusts an entry only if it is older than the index.
    if (existsSync(theirs)) await cp(theirs, index, { preserveTimestamps: true });
    const env = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(this.remote, "objects") };
    const git = (...args: string[]) =>
      this.#git(["-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null", ...args], env);
    await git("add", "--update");
    await git("add", "--all", "--", ".", ...NEVER_NEW.map((name) => `:(exclude,glob)**/${name}`));
    const tree = await git("write-tree");
    if (tree === (await git("rev-parse", "HEAD^{tree}"))) return git("rev-parse", "HEAD");
    const { name, email } = await this.about();
    return git(
      "-c",
      `user.name=${name}`,
      "-c",
      `user.email=${email}`,
      "commit-tree",
      tree,
      "-p",
      "HEAD",
      "-m",
      "Uncommitted changes",
    );
  }

  /** Whether `head` changes anything since it left `base`. */
  async differs(base: string, head: string): Promise<boolean> {
    return (
      (await this.#inRemote(["diff", "--no-ext-diff", "--name-only", `${base}...${head}`, "--"])).length > 0
    );
  }

  async offer(refs: Record<string, string>): Promise<void> {
    for (const [ref, commit] of Object.entries(refs)) await this.#inRemote(["update-ref", ref, commit]);
  }

  read(ref: string, path: string): Promise<Buffer | undefined> {
    return this.#inRemote(["cat-file", "blob", `${ref}:${path}`]).catch(() => undefined);
  }

  async list(ref: string, path: string): Promise<string[]> {
    const names = await this.#inRemote(["ls-tree", "-z", "--name-only", `${ref}:${path}`]).catch(() => "");
    return names.toString().split("\0").slice(0, -1);
  }

  /** Makes a branch in our repository from a run's bundle, and returns its name. */
  async unbundle(bundle: Buffer, branch: string): Promise<string> {
    const file = join(this.remote, "work.bundle");
    await writeFile(file, bundle);
    await this.#inRemote(["fetch", "--quiet", file, `refs/outgoing:refs/heads/${branch}`]);
    return branch;
  }

  /** Brings a branch that a run made into the user's repository. */
  async takeBranch(branch: string): Promise<void> {
    const quietly = [
      "--quiet",
      "--no-tags",
      "--no-write-fetch-head",
      "--no-recurse-submodules",
      "--no-auto-gc",
    ];
    await this.#git(["fetch", ...quietly, this.remote, `refs/heads/${branch}:refs/heads/${branch}`]);
  }

  get #apart() {
    return {
      GIT_DIR: this.remote,
      GIT_WORK_TREE: undefined,
      GIT_INDEX_FILE: undefined,
      GIT_COMMON_DIR: undefined,
    };
  }

  #path(name: string): Promise<string> {
    return this.#git(["rev-parse", "--path-format=absolute", "--git-path", name]);
  }

  async #git(args: string[], env: Record<string, string> = {}): Promise<string> {
    const { failed, stdout, stderr } = await execa("git", args, { cwd: this.#root, env, reject: false });
    if (failed) throw new SetupError(`git failed: ${stderr}`);
    return stdout;
  }

  #tryGit(args: string[]): Promise<string | undefined> {
    return this.#git(args).catch(() => undefined);
  }

  async #inRemote(args: string[]): Promise<Buffer> {
    const how = { env: this.#apart, encoding: "buffer", stripFinalNewline: false, reject: false } as const;
    const { failed, stdout, stderr } = await execa("git", args, how);
    if (failed) throw new SetupError(`git failed: ${Buffer.from(stderr).toString()}`);
    return Buffer.from(stdout);
  }
}
