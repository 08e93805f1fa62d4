import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {{ says: string, take(): void }} Step Something that set-up has to do, and how it announces it. */

export class SetUpFailed extends Error {}

export const ROOT = resolve(fileURLToPath(import.meta.url), "../../..");
export const IS_ROOT = process.getuid?.() === 0;

/** @param {string} name */
export function which(name) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((dir) => join(dir, name))
    .find((path) => existsSync(path));
}

/**
 * Runs a program to its end. What it prints goes to our stderr, so that stdout stays the command's own.
 * @param {string[]} argv
 * @param {string} [input]
 */
export function run([file = "", ...args], input) {
  const { status, error } = spawnSync(file, args, {
    cwd: ROOT,
    input,
    stdio: [input ? "pipe" : "inherit", 2, 2],
  });
  if (status !== 0) throw new SetUpFailed(`Set-up stopped, because ${file} ${error?.message ?? "failed"}.`);
}
