import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync } from "node:fs";

/** A directory that the boxes' user can pass through, with a path short enough for sockets. */
export function scratchDir() {
  const dir = mkdtempSync("/tmp/sb-");
  chmodSync(dir, 0o711);
  return dir;
}

export function removeDir(dir) {
  execFileSync("sh", ["-c", 'rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1" && rm -rf "$1"; }', "sh", dir]);
}
