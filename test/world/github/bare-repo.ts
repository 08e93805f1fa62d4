import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";

export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

/** A real bare repository, and what people do to one. */
export class BareRepo {
  dir;

  constructor(dir) {
    this.dir = dir;
    mkdirSync(dir, { recursive: true });
    this.git(["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);
  }

  git(args, input?) {
    const options = {
      input,
      env: { ...GIT_ENV, GIT_DIR: this.dir },
      maxBuffer: 2 ** 30,
      stdio: "pipe" as const,
    };
    return execFileSync("git", args, options).toString();
  }

  /** Every branch's commit, by name. */
  branches() {
    const lines = this.git([
      "for-each-ref",
      "--format=%(refname:lstrip=2) %(objectname)",
      "refs/heads",
    ]).split("\n");
    return Object.fromEntries(lines.filter(Boolean).map((line) => line.split(" ")));
  }

  /** A file's text, or undefined. `at` is a branch or a commit. */
  read(at, path) {
    try {
      return this.git(["cat-file", "blob", `${/^[\da-f]{40}$/.test(at) ? at : `refs/heads/${at}`}:${path}`]);
    } catch {
      return undefined;
    }
  }

  /** Points `ref` at a new commit on `parent`. A file is its text, null to delete it, or `{ mode, text }`. */
  commit(ref, parent, files, { message = "Change files", author = "someone" } = {}) {
    const data = (text) => [`data ${Buffer.byteLength(text)}\n`, text, "\n"];
    const quoted = (path) =>
      `"${[...Buffer.from(path)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}"`;
    const changes = Object.entries<string | Buffer | null | { mode; text }>(files).flatMap(([path, file]) => {
      if (file === null) return [`D ${quoted(path)}\n`];
      const { mode, text } =
        typeof file === "object" && "mode" in file ? file : { mode: "100644", text: file };
      return [`M ${mode} inline ${quoted(path)}\n`, ...data(text)];
    });
    const header = [
      `commit ${ref}\nmark :1\ncommitter ${author} <${author}@example.com> now\n`,
      ...data(message),
      parent ? `from ${parent}\n` : "",
    ];
    const input = Buffer.concat([...header, ...changes, "\nget-mark :1\n"].map((part) => Buffer.from(part)));
    return this.git(["fast-import", "--quiet", "--force", "--date-format=now"], input).trim();
  }

  /** The hunks of one file in a pull request's diff, as `[first line, last line, text]` of the new side. */
  hunks(base, head, path) {
    const range = `${base}...${head}`;
    const names = this.git(["diff", "--name-status", "-z", "-M", "--diff-filter=R", range]).split("\0");
    const renamedAt = names.findIndex((name, index) => index % 3 === 2 && name === path);
    const paths = [path, ...(renamedAt > 0 ? [names[renamedAt - 1]] : [])].map((one) => `:(literal)${one}`);
    return this.git(["diff", "-M", range, "--", ...paths])
      .split(/\n(?=@@ -)/)
      .slice(1)
      .map((text) => {
        const [, first, count = 1] = /^@@ -\S+ \+(\d+)(?:,(\d+))?/.exec(text)!;
        return [Number(first), Number(first) + Number(count) - 1, text.trimEnd()] as const;
      });
  }
}
