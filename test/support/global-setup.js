import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { removeDir, scratchDir } from "../world/scratch.ts";
import { startPrivateDocker, whyNoDocker } from "./private-docker.ts";

export default async function setUp() {
  const dir = scratchDir();
  mkdirSync((process.env.TEST_RUNTIME_DIR = join(dir, "runtime")));

  const why = process.env.TEST_DOCKER === "off" ? "TEST_DOCKER is off" : whyNoDocker();
  if (why && process.env.TEST_DOCKER === "required") throw new Error(`The Docker suite cannot run: ${why}.`);
  if (why) console.error(`\nThe Docker suite is skipped: ${why}.`);
  const docker = why ? undefined : await startPrivateDocker(dir);
  if (docker) process.env.TEST_DOCKER_HOST = docker.host;

  globalThis.tearDown = async () => {
    await docker?.stop();
    removeDir(dir);
  };
}
