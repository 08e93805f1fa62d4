import { spawnSync } from "node:child_process";
import { test } from "@jest/globals";

/** `test`, skipped where a program is not installed. .ci/run installs them all and allows no skipping. */
export function testWith(program) {
  const path = spawnSync("sh", ["-c", 'command -v "$1"', "sh", program], { encoding: "utf8" }).stdout.trim();
  const define = path || process.env.TEST_PROGRAMS === "required" ? test : test.skip;
  return Object.assign(define.bind(undefined), { path });
}
