import { existsSync } from "node:fs";
import { mkdtemp, rename } from "node:fs/promises";
import { execa } from "execa";

export const MB = 2 ** 20;

/** Deletes a directory that a box may have written. Nothing may be running in it, or a link could be swapped under us. */
export async function removeTree(dir: string): Promise<void> {
  const remove = () => execa("rm", ["-rf", "--", dir]);
  await remove().catch(async () => {
    // A command may have left read-only directories. `chmod -R` does not follow links.
    await execa("chmod", ["-R", "u+rwX", "--", dir], { reject: false });
    await remove();
  });
}

/** Bytes on disk. It follows no link, and counts what it can of a tree that is changing. */
export async function sizeOf(dir: string): Promise<number> {
  const { stdout } = await execa("du", ["-sk", "--", dir], { reject: false, stderr: "ignore" });
  return (Number.parseInt(stdout) || 0) * 1024;
}

/** Makes `dir` whole or not at all, unless it is there. Another process may be doing the same. */
export async function ensureDir(dir: string, fill: (draft: string) => Promise<unknown>): Promise<void> {
  if (existsSync(dir)) return;
  const draft = await mkdtemp(`${dir}-draft-`);
  try {
    await fill(draft);
    await rename(draft, dir);
  } catch (error) {
    await removeTree(draft);
    if (!existsSync(dir)) throw error;
  }
}
