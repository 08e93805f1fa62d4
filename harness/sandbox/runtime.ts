import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, link, mkdir, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { execa } from "execa";
import { inBox } from "../box/layout.ts";
import { bundleProgram, PI_ROOT } from "./bundle-programs.ts";
import type { BoxUser } from "./sandbox.ts";

const PHOTON = "@silvia-odwyer/photon-node";
/** All of pi that its RPC mode needs. */
const PI_FILES = ["package.json", "dist/bundle", "dist/modes/interactive/theme"];

/**
 * Lays out what boxes mount, so that any image with glibc will do: `agent/`, `work/` and `etc/`.
 * The directory is named after its contents and never changes, so running boxes survive an upgrade.
 */
export async function ensureRuntime(parent: string, user: BoxUser): Promise<string> {
  const files = {
    "agent/main.mjs": await bundleProgram("agent"),
    "work/main.mjs": await bundleProgram("work"),
    "etc/passwd": `root:x:0:0::/root:/bin/sh\nswitchboard:x:${user.uid}:${user.gid}::${inBox.home}:/bin/bash\n`,
    "etc/group": `root:x:0:\nswitchboard:x:${user.gid}:\n`,
    "etc/hosts": "127.0.0.1 localhost box\n::1 localhost\n",
  };
  const contents = [files, process.version, await readFile(join(PI_ROOT, "package.json"), "utf8")];
  const runtime = join(
    parent,
    createHash("sha256").update(JSON.stringify(contents)).digest("hex").slice(0, 16),
  );
  if (existsSync(runtime)) return runtime;

  const draft = await mkdtemp(join(parent, "draft-"));
  try {
    const at = (path: string) => join(draft, path);
    for (const dir of ["agent/bin", "work/bin", "etc"]) await mkdir(at(dir), { recursive: true });
    for (const [path, text] of Object.entries(files)) await writeFile(at(path), text);
    const copy = (from: string, to: string) => cp(from, at(to), { recursive: true, dereference: true });
    await copy(process.execPath, "agent/bin/node");
    await link(at("agent/bin/node"), at("work/bin/node"));
    await copy(rgPath, "work/bin/rg");
    for (const path of PI_FILES) await copy(join(PI_ROOT, path), `agent/pi/${path}`);
    await copy(dirname(createRequire(join(PI_ROOT, "/")).resolve(PHOTON)), `agent/node_modules/${PHOTON}`);
    await execa("chmod", ["-R", "a+rX,go-w", draft]);
    await rename(draft, runtime).catch((error: unknown) => {
      // Another process may have finished the same directory first.
      if (!existsSync(runtime)) throw error;
    });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  return runtime;
}
