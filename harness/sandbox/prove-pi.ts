import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { z } from "zod";
import { SetupError } from "../../queue/errors.ts";
import { PI_ROOT } from "./bundle-programs.ts";

const PI = "@earendil-works/pi-coding-agent";
const Manifest = z.object({ dependencies: z.object({ [PI]: z.string() }) });

/** Loads the copy of pi at `root`, and throws unless it reports the version that we pin. */
export async function provePi(root: string): Promise<void> {
  const manifest = await readFile(join(import.meta.dirname, "../../package.json"), "utf8");
  const pinned = Manifest.parse(JSON.parse(manifest)).dependencies[PI];
  const ask = "process.stdout.write((await import(process.argv[1])).VERSION)";
  const { stdout } = await execa(
    process.execPath,
    ["--input-type=module", "-e", ask, join(root, "dist/bundle/index.js")],
    { extendEnv: false },
  );
  if (stdout !== pinned)
    throw new SetupError(`pi ${stdout} is installed, but ${pinned} is needed. Run npm ci.`);
}

// The app's image runs this file when it is built.
if (import.meta.main) await provePi(PI_ROOT);
