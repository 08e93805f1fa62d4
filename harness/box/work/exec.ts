import { spawn } from "node:child_process";
import { addAbortListener, once } from "node:events";
import { inBox } from "../layout.ts";
import type { ExecJob, ExecResult } from "./protocol.ts";

/** Time for git to remove its lock files. */
const GRACE_MS = 500;

/** Runs one of the worker's own commands in the workspace. Throws if it prints more than `maxBytes`. */
export async function exec({ argv, input, maxBytes }: ExecJob, signal: AbortSignal): Promise<ExecResult> {
  signal.throwIfAborted();
  const [file = "", ...args] = argv;
  const child = spawn(file, args, { cwd: inBox.workspace, detached: true });
  await once(child, "spawn");
  const signalAll = (name: NodeJS.Signals) => {
    try {
      process.kill(-Number(child.pid), name);
    } catch {
      // They have all ended.
    }
  };
  let lastResort: NodeJS.Timeout | undefined;
  const end = () => {
    signalAll("SIGTERM");
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    lastResort ??= setTimeout(() => signalAll("SIGKILL"), GRACE_MS);
  };
  using _ = addAbortListener(signal, end);

  const stdout: Buffer[] = [];
  let [size, stderr] = [0, ""];
  child.stdout.on("data", (chunk: Buffer) =>
    (size += chunk.length) > maxBytes ? end() : stdout.push(chunk),
  );
  child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr = (stderr + text).slice(-2000)));
  child.stdin.on("error", () => {}).end(Buffer.from(input, "base64"));
  const [exitCode] = await once(child, "close");

  signal.throwIfAborted();
  if (size > maxBytes)
    throw new Error(`The output is over the limit of ${maxBytes.toLocaleString("en")} bytes.`);
  return { exitCode: exitCode ?? 137, stdout: Buffer.concat(stdout).toString("base64"), stderr };
}
