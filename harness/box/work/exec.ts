import { execFile } from "node:child_process";
import { inBox } from "../layout.ts";
import type { ExecResult } from "../protocol.ts";

/** Runs one of the worker's own commands in the workspace. Throws if it prints more than `maxBytes`. */
export function exec(
  [file = "", ...args]: string[],
  maxBytes: number,
  signal: AbortSignal,
): Promise<ExecResult> {
  const options = { cwd: inBox.workspace, encoding: "buffer", maxBuffer: maxBytes, signal } as const;
  return new Promise((resolve, reject) => {
    execFile(file, args, { ...options, killSignal: "SIGKILL" }, (error, stdout, stderr) => {
      const exitCode = error ? error.code : 0;
      if (typeof exitCode === "number") {
        resolve({ exitCode, stdout: stdout.toString("base64"), stderr: stderr.subarray(-2000).toString() });
      } else if (exitCode === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
        reject(new Error(`The output is over the limit of ${Math.round(maxBytes / 2 ** 20)} MB.`));
      } else {
        reject(error);
      }
    }).stdin?.end();
  });
}
