import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { messageOf, SetupError } from "../../queue/errors.ts";
import type { BoxKind } from "./sandbox.ts";

const IMAGES_DIR = join(import.meta.dirname, "../../images");

/** Builds a box's image on `base`, unless the daemon has it. Returns its tag. */
export async function ensureImage(client: Docker, kind: BoxKind, base: string, log: Logger): Promise<string> {
  const dockerfile = `${kind}.Dockerfile`;
  const recipe = await readFile(join(IMAGES_DIR, dockerfile));
  const tag = `switchboard-${kind}:${createHash("sha256").update(recipe).update(base).digest("hex").slice(0, 12)}`;
  const exists = async () => (await client.listImages({ filters: { reference: [tag] } })).length > 0;
  if (await exists()) return tag;

  log.info(`Building the ${kind} image on ${base}. This happens once.`);
  try {
    const context = { context: IMAGES_DIR, src: [dockerfile] };
    const progress = await client.buildImage(context, { t: tag, dockerfile, buildargs: { BASE: base } });
    const steps = await promisify(client.modem.followProgress.bind(client.modem))(progress);
    if (!(await exists())) throw new Error(steps.at(-1)?.error);
  } catch (error) {
    throw new SetupError(
      `Cannot build the ${kind} image on ${base}: ${messageOf(error)}. Check sandbox.baseImage.`,
    );
  }
  return tag;
}
