import { readdir, stat, utimes } from "node:fs/promises";
import { basename, join } from "node:path";
import { DAY, HOUR } from "../../queue/clock.ts";
import { Box, type BoxHost } from "./box.ts";
import type { DataDir } from "./data-dir.ts";
import { removeTree } from "./files.ts";

/** Removes every box, running or not, that neither a living worker nor a live run answers for. */
export async function reapBoxes(host: BoxHost, ofLiveRuns: () => Promise<Set<string>>): Promise<void> {
  const all = new Set([...(await readdir(host.dir)), ...(await host.sandbox.list())]);
  const unheld = await host.maker.unheld([...all]);
  if (unheld.length === 0) return;
  // Asked last: a worker names a box in the ledger before it lets go of it.
  const named = await ofLiveRuns();
  await Promise.all(unheld.filter((id) => !named.has(id)).map((id) => new Box(host, "work", id).remove()));
}

/** The host's paths that any box has mounted. */
export async function borrowedPaths(host: BoxHost): Promise<Set<string>> {
  return new Set((await readdir(host.dir)).flatMap((id) => new Box(host, "work", id).borrowed));
}

/** Removes what a dead process left half made, and runtimes that nothing has used for a day. */
export async function reapFiles(host: BoxHost, data: DataDir, now: number): Promise<void> {
  await utimes(host.runtime, new Date(now), new Date(now));
  const borrowed = await borrowedPaths(host);
  for (const parent of [data.root, data.mirrors, data.trees, data.runtime]) {
    for (const path of (await readdir(parent)).map((name) => join(parent, name))) {
      const isScrap = /-(draft|outgoing|gone)-\w{6}$/.test(basename(path));
      const isRuntime =
        parent === data.runtime && /^[\da-f]{16}$/.test(basename(path)) && !borrowed.has(path);
      if (!isScrap && !isRuntime) continue;
      const age = now - ((await stat(path).catch(() => undefined))?.mtimeMs ?? now);
      if (age < (isScrap ? HOUR : DAY)) continue;
      await removeTree(path);
      if (isRuntime) await removeTree(`${path}.cache`);
    }
  }
}
