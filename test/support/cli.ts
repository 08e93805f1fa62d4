import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { eventually } from "../world/eventually.ts";

export const ROOT = join(import.meta.dirname, "../..");
export const FOR_TESTS = {
  NODE_OPTIONS: `--import=${pathToFileURL(join(ROOT, "test/world/loopback-only.ts")).href}`,
  SWITCHBOARD_CACHE_DIR: process.env.TEST_RUNTIME_DIR && dirname(process.env.TEST_RUNTIME_DIR),
};

/** The real command, with no variables but `env`. */
export function cli(args, env, cwd) {
  return execa(process.execPath, [join(ROOT, "script/switchboard.js"), ...args], {
    env: { ...FOR_TESTS, ...env },
    extendEnv: false,
    stdin: "ignore",
    cwd,
    reject: false,
  });
}

/** Returns a function that waits for a stream to have printed `pattern`, and gives its first group. */
export function watch(stream) {
  let printed = "";
  stream.on("data", (chunk) => (printed += chunk));
  return async (pattern) =>
    (
      await eventually(
        () => pattern.exec(printed),
        () => `${pattern} in:\n${printed}`,
      )
    )[1];
}
