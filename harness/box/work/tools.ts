import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import picomatch from "picomatch";
import * as pi from "pi-tools";
import { inBox } from "../layout.ts";
import type { ToolResult, WorkspaceToolName } from "../protocol.ts";

interface Runnable {
  execute(
    id: string,
    args: never,
    signal: AbortSignal,
    onUpdate: undefined,
    context: never,
  ): Promise<ToolResult>;
}

const { workspace } = inBox;
/** When memory runs out, the command is what dies. */
const DIES_FIRST = "echo 1000 2>/dev/null >/proc/self/oom_score_adj";
/** `cat` dies at the timeout, so no stray child holds the pipe. It costs a process, which other calls are spared. */
const timedBash: Runnable = pi.createBashToolDefinition(workspace, {
  commandPrefix: `${DIES_FIRST}; exec > >(exec cat) 2>&1`,
});
const tools: Record<WorkspaceToolName, Runnable> = {
  // Resizing here would hold this process at several times its size. pi does it in the agent box.
  read: pi.createReadToolDefinition(workspace, { autoResizeImages: false }),
  bash: pi.createBashToolDefinition(workspace, { commandPrefix: `${DIES_FIRST}; exec 2>&1` }),
  edit: pi.createEditToolDefinition(workspace),
  write: pi.createWriteToolDefinition(workspace),
  grep: pi.createGrepToolDefinition(workspace),
  find: pi.createFindToolDefinition(workspace, { operations: { exists: existsSync, glob } }),
  ls: pi.createLsToolDefinition(workspace),
};

export async function runTool(
  name: WorkspaceToolName,
  args: unknown,
  signal: AbortSignal,
): Promise<ToolResult> {
  const tool = name === "bash" && Object.hasOwn(Object(args), "timeout") ? timedBash : tools[name];
  const { content, isError } = await tool.execute("", args as never, signal, undefined, undefined as never);
  return { content, isError };
}

/** pi's `find` wants `fd`, which few images have. ripgrep lists and we match, as its own globs override .gitignore. */
async function glob(pattern: string, dir: string, { limit }: { limit: number }): Promise<string[]> {
  const args = ["--files", "--null", "--hidden", "--sort=path", "--glob=!.git"];
  const listing = await new Promise<string>((resolve) => {
    // It exits with an error for an empty directory or an unreadable entry, and what it listed still holds.
    execFile(`${inBox.runtime}/bin/rg`, args, { cwd: dir, maxBuffer: 2 ** 28 }, (_, stdout) =>
      resolve(stdout),
    );
  });
  const matches = picomatch(pattern, { dot: true, basename: !pattern.includes("/") });
  return listing
    .split("\0")
    .filter((path) => path && matches(path))
    .slice(0, limit)
    .map((path) => join(dir, path));
}
