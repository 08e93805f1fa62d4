import { basename } from "node:path";
import { messageOf } from "../../queue/errors.ts";
import { until } from "../../queue/until.ts";
import { inBox } from "../box/layout.ts";
import type { ToolResult, WorkspaceToolName } from "../box/protocol.ts";
import { MAX_PAYLOAD_BYTES } from "../box/work/protocol.ts";
import { textResult, type Tool } from "../tool.ts";
import { CommitId } from "./checkout.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { capMet } from "./limits.ts";
import type { Mirror } from "./mirror.ts";
import type { ExecOptions } from "./tool-host.ts";
import type { WorkBox } from "./work-box.ts";

export { type Checkout, CommitId } from "./checkout.ts";

const WRITERS: WorkspaceToolName[] = ["bash", "edit", "write"];

/** What a repository needs done before commands run in it. Each step is done only if it has not been. */
export interface Preparation {
  install(signal: AbortSignal): Promise<void>;
  start(signal: AbortSignal): Promise<void>;
  /** The checkout is now of another commit. */
  reconsider(): void;
}

/** A work box with a run's files in it. */
export interface Site {
  work: WorkBox;
  preparation: Preparation;
  mirror: Mirror;
  checkpoints: Checkpoints;
  /** What the model should hear about its workspace. Whoever tells it takes it out. */
  news: string[];
}

/** A run's checkout. It lives in the work box, and the worker touches it only by asking the box. */
export class Workspace {
  /** Resolves once the files are there. Until then the model can think, and its calls wait. */
  readonly ready: Promise<Site>;

  constructor(site: Promise<Site>) {
    this.ready = site;
  }

  tool(name: WorkspaceToolName): Tool {
    const writes = WRITERS.includes(name);
    const answer = async (
      signal: AbortSignal,
      ask: (site: Site) => Promise<ToolResult>,
    ): Promise<ToolResult> => {
      const site = await until(this.ready, signal);
      const result = await ask(site).catch((error: unknown) =>
        textResult(messageOf(error), { isError: true }),
      );
      if (writes) site.checkpoints.touch();
      if (name === "bash") await explainCap(result, site);
      const news = site.news
        .splice(0)
        .map((text) => ({ type: "text" as const, text: `[Switchboard: ${text}]` }));
      return { ...result, content: [...result.content, ...news] };
    };
    const run: Tool["run"] = ({ id, args }, signal) =>
      answer(signal, async ({ work, preparation }) => {
        if (writes) {
          if (work.refusal) throw new Error(work.refusal);
          // Edits wait too, or they would be taken for what these steps leave behind.
          await preparation.install(signal);
          await preparation.start(signal);
        }
        return work.host.tool(id, name, args, signal);
      });
    return {
      declaration: { name },
      run,
      resume: writes ? ({ id }, signal) => answer(signal, ({ work }) => work.host.again(id, signal)) : run,
      recorded: (id) => this.#inBackground(({ work }) => work.host.forget(id)),
    };
  }

  /** Runs a script of our own with `sh -e`, and throws its error output if it fails. What it prints is untrusted. */
  async shell(script: string, args: string[], signal: AbortSignal, options?: ExecOptions): Promise<Buffer> {
    return (await until(this.ready, signal)).work.host.shell(script, args, signal, options);
  }

  async head(signal: AbortSignal): Promise<string> {
    return CommitId.parse((await this.shell("git rev-parse --verify HEAD", [], signal)).toString().trim());
  }

  /** What is changed and not committed, as `git status --short` shows it. */
  async uncommitted(signal: AbortSignal): Promise<string> {
    return (await this.shell("git status --porcelain | head -n 20", [], signal)).toString().trimEnd();
  }

  /** Commits whatever is uncommitted, without the repository's hooks. A command that was cut short may have left locks. */
  async commitAll(message: string, signal: AbortSignal): Promise<void> {
    const script = `rm -f .git/index.lock .git/HEAD.lock; git add --all; git diff --cached --quiet || git -c core.hooksPath=/dev/null commit --quiet -m "$1"`;
    await this.shell(script, [message], signal);
  }

  /** The commits after `base` up to `head`, as a git bundle. */
  bundle(base: string | string[], head: string, signal: AbortSignal): Promise<Buffer> {
    const script = `git update-ref refs/outgoing "$1"; shift; git bundle create --quiet - refs/outgoing --not "$@"`;
    return this.shell(script, [head, base].flat(), signal, { maxBytes: MAX_PAYLOAD_BYTES });
  }

  /** Makes the checkout that of another of the remote's commits. Only ignored files are kept. */
  async moveTo(commit: string, signal: AbortSignal): Promise<void> {
    const { mirror, checkpoints, preparation } = await until(this.ready, signal);
    await mirror.ensure([CommitId.parse(commit)], signal);
    await this.shell(`git reset --quiet --hard "$1"; git clean --quiet -fd`, [commit], signal);
    preparation.reconsider();
    await checkpoints.addBase(commit);
  }

  /** Puts a file outside the checkout, and returns its path in the box. */
  async putFile(name: string, bytes: Buffer, signal: AbortSignal): Promise<string> {
    if (bytes.length > MAX_PAYLOAD_BYTES)
      throw new Error(`${name} is over ${MAX_PAYLOAD_BYTES / 2 ** 20} MB.`);
    const path = `${inBox.scratch}/${basename(name)
      .replaceAll(/^\.*$|[^\p{L}\p{N}._-]/gu, "_")
      .slice(-60)}`;
    await this.shell(`mkdir -p ${inBox.scratch}; cat > "$1"`, [path], signal, { input: bytes });
    return path;
  }

  /** Any file that the box can see. Throws if it is larger than `maxBytes`. */
  async readFile(path: string, maxBytes: number, signal: AbortSignal): Promise<Buffer> {
    const script = `[ -f "$1" ] || { printf '%s is not a file.' "$1" >&2; exit 1; }; cat < "$1"`;
    const bytes = await this.shell(script, [path], signal, {
      maxBytes: Math.min(maxBytes, MAX_PAYLOAD_BYTES),
    });
    if (bytes.length > maxBytes) throw new Error(`${path} is too large.`);
    return bytes;
  }

  /** Saves the work, in the background, as it stands when the session has `lines` lines. */
  checkpoint(lines: number): void {
    this.#inBackground(({ checkpoints }) => checkpoints.takeSoon(lines));
  }

  /** The remote has `head` now, so the checkpoint can let go of it. */
  pushed(head: string): void {
    this.#inBackground(({ checkpoints }) => checkpoints.addBase(head));
  }

  #inBackground(work: (site: Site) => unknown): void {
    // A workspace that cannot be made fails its run through `ready`.
    this.ready.then(work).catch(() => {});
  }
}

async function explainCap({ content: [first], isError }: ToolResult, { work, news }: Site): Promise<void> {
  if (!isError || first?.type !== "text") return;
  const cap = capMet(first.text, work.box.limits);
  if (cap) news.push(cap);
  // With no room for one more process, the model could never end the others.
  if (/^spawn \S+ EAGAIN$/.test(first.text)) await work.host.interrupt("the box had too many processes");
}
