// Plain JavaScript with no dependency, for it runs on Node 20 before anything is installed.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline/promises";
import { apparmorSteps } from "./apparmor.js";
import { dependencySteps, node24 } from "./dependencies.js";
import { CACHE, PROGRAMS, programSteps } from "./programs.js";
import { SetUpFailed } from "./step.js";

/**
 * Sets up what is missing, and then runs Node 24 with `args`.
 * @param {string[]} args
 * @param {Parameters<typeof programSteps>[0]} programs
 * @param {Parameters<typeof dependencySteps>[0]} dev
 */
export async function launch(args, programs, dev = "include") {
  process.env.PATH += delimiter + PROGRAMS;
  process.env.SWITCHBOARD_CACHE_DIR ||= CACHE;
  process.env.NODE_COMPILE_CACHE ||= join(process.env.SWITCHBOARD_CACHE_DIR, "compiled");
  try {
    if (process.platform !== "linux") {
      throw new SetUpFailed(
        "Switchboard's sandboxes need Linux. Run it in a Linux virtual machine: WSL 2 on Windows, or Lima on macOS. Or use Docker Compose: see docs/fleet.md.",
      );
    }
    await take([...dependencySteps(dev), ...programSteps(programs)]);
    if (programs.includes("bwrap")) await take(apparmorSteps());
    const child = spawn(node24(), args, { stdio: "inherit" });
    for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
      process.on(signal, () => child.kill(signal));
    child.on("exit", (code, signal) => process.exit(code ?? 128 + (signal ? constants.signals[signal] : 0)));
  } catch (error) {
    if (!(error instanceof SetUpFailed)) throw error;
    console.error(error.message);
    process.exitCode = 2;
  }
}

/** @param {import("./step.js").Step[]} steps */
async function take(steps) {
  if (steps.length === 0) return;
  console.error(["Switchboard will install:", ...steps.map(({ says }) => `  - ${says}`)].join("\n"));
  if (process.stdin.isTTY) {
    const terminal = createInterface({ input: process.stdin, output: process.stderr });
    const answer = await terminal.question("Go on? [Y/n] ").catch(() => "n");
    terminal.close();
    if (!/^(y|yes|)$/i.test(answer.trim())) throw new SetUpFailed("Nothing was installed.");
  }
  for (const step of steps) step.take();
}
