import { promisify } from "node:util";
import type Docker from "dockerode";
import type { Logger } from "pino";
import { messageOf, SetupError } from "../../queue/errors.ts";
import { statusOf } from "./docker.ts";

/** Pulls an image unless the daemon has it. Boxes run on images as they are. */
export async function ensureImage(client: Docker, name: string, log: Logger): Promise<void> {
  try {
    await client.getImage(name).inspect();
    return;
  } catch (error) {
    if (statusOf(error) !== 404) throw error;
  }
  log.info(`Pulling ${name}. This happens once.`);
  try {
    const steps = await promisify(client.modem.followProgress.bind(client.modem))(await client.pull(name));
    if (steps.at(-1)?.error) throw new Error(steps.at(-1)?.error);
  } catch (error) {
    throw new SetupError(
      `Cannot pull ${name}: ${messageOf(error)}. Check sandbox.baseImage and sandbox.images, or run docker pull yourself.`,
    );
  }
}
