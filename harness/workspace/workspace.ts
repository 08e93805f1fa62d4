import { z } from "zod";
import { until } from "../../queue/until.ts";
import { inBox } from "../box/layout.ts";
import type { WorkspaceToolName } from "../box/protocol.ts";
import type { Tool } from "../tool.ts";
import type { ToolHost } from "./tool-host.ts";

const MAX_BUNDLE_BYTES = 20 * 2 ** 20;

export const CommitId = z.string().regex(/^[0-9a-f]{40}$/);

export interface Checkout {
  commit: string;
  /** The local branch to make. */
  branch: string;
  /** Commits to show as `origin/<name>`. */
  tracking: Record<string, string>;
  author: { name: string; email: string };
}

// Names only ever appear after `refs/`, so git cannot take one for an option.
const CHECK_OUT = `
  git init --quiet --template= .
  echo ${inBox.objects} > .git/objects/info/alternates
  git config user.name "$1"
  git config user.email "$2"
  git symbolic-ref HEAD "refs/heads/$3"
  git reset --quiet --hard "$4"
  shift 4
  while [ $# -gt 0 ]; do git update-ref "refs/remotes/origin/$1" "$2"; shift 2; done`;

/** A run's checkout. It lives in the work box, and the worker touches it only by asking the box. */
export class Workspace {
  /** Resolves once the files are there. */
  readonly ready: Promise<unknown>;
  readonly #host: ToolHost;

  /** Returns at once, so that the model can start while the checkout is fetched and made. */
  constructor(host: ToolHost, checkout: Promise<Checkout>, signal: AbortSignal) {
    this.#host = host;
    this.ready = checkout.then(({ author, branch, commit, tracking }) => {
      const args = [author.name, author.email, branch, commit, ...Object.entries(tracking).flat()];
      return host.exec(["sh", "-ec", CHECK_OUT, "sh", ...args], signal);
    });
  }

  tool(name: WorkspaceToolName): Tool {
    return {
      declaration: { name },
      run: async ({ id, args }, signal) => {
        await until(this.ready, signal);
        return this.#host.tool(id, name, args, signal);
      },
    };
  }

  async head(signal: AbortSignal): Promise<string> {
    return CommitId.parse((await this.#shell("git rev-parse --verify HEAD", [], signal)).toString().trim());
  }

  /** What is changed and not committed, as `git status --short` shows it. */
  async uncommitted(signal: AbortSignal): Promise<string> {
    return (await this.#shell("git status --porcelain | head -n 20", [], signal)).toString().trimEnd();
  }

  /** Commits whatever is uncommitted, without the repository's hooks. */
  async commitAll(message: string, signal: AbortSignal): Promise<void> {
    const script = `git add --all; git diff --cached --quiet || git -c core.hooksPath=/dev/null commit --quiet -m "$1"`;
    await this.#shell(script, [message], signal);
  }

  /** The commits after `base` up to `head`, as a git bundle. */
  bundle(base: string, head: string, signal: AbortSignal): Promise<Buffer> {
    const script = `git update-ref refs/outgoing "$2"; git bundle create --quiet - refs/outgoing "^$1"`;
    return this.#shell(script, [base, head], signal, MAX_BUNDLE_BYTES);
  }

  async #shell(script: string, args: string[], signal: AbortSignal, maxBytes?: number): Promise<Buffer> {
    await until(this.ready, signal);
    return this.#host.exec(["sh", "-ec", script, "sh", ...args], signal, maxBytes);
  }
}
