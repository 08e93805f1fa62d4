import { readdirSync, readFileSync } from "node:fs";

/** A `sleep` that no other process on the machine runs. */
export const aLongSleep = () => `sleep ${100_000 + Math.random()}`;

/** Whether a process with exactly this command line runs, in any box or none. */
export function isRunning(command) {
  return readdirSync("/proc").some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `${command.replaceAll(" ", "\0")}\0`;
    } catch {
      return false;
    }
  });
}
