import { mkdtemp } from "node:fs/promises";
import { execa } from "execa";

/** In /tmp whatever TMPDIR says: it holds sockets, whose paths must be short, and the boxes' user must get there. */
export async function throwAwayDir(): Promise<AsyncDisposable & { path: string }> {
  const path = await mkdtemp("/tmp/switchboard-");
  return {
    path,
    // A box may have left directories that even their owner cannot enter.
    async [Symbol.asyncDispose]() {
      await execa("sh", ["-c", 'rm -rf "$1" || { chmod -R u+rwX "$1" && rm -rf "$1"; }', "sh", path]);
    },
  };
}
