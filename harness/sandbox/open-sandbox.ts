import { readFile } from "node:fs/promises";
import type { Logger } from "pino";
import { SECOND, systemClock } from "../../queue/clock.ts";
import { messageOf, SetupError } from "../../queue/errors.ts";
import { SOLE_TENURE, ToolHost } from "../workspace/tool-host.ts";
import { Box, type BoxHost } from "./box.ts";
import { bubblewrap } from "./bubblewrap.ts";
import type { DataDir } from "./data-dir.ts";
import { ensureImage } from "./docker-images.ts";
import { docker } from "./docker.ts";
import { ensureRuntime } from "./runtime.ts";
import type { Sandbox } from "./sandbox.ts";

export interface SandboxSettings {
  backend: "auto" | Sandbox["name"];
  baseImage: string;
  /** The path of the Docker daemon's socket. Boxes mount our directories, so the daemon must be on this host. */
  dockerSocket: string;
  /** Where to look for `bwrap`. */
  searchPath: string;
  /** Files and directories that no box may see. */
  secretPaths: string[];
}

const backends: Record<Sandbox["name"], (settings: SandboxSettings, log: Logger) => Promise<Sandbox>> = {
  async docker({ dockerSocket, baseImage }, log) {
    const { default: Docker } = await import("dockerode");
    const client = new Docker({ socketPath: dockerSocket });
    await client.ping();
    const agent = await ensureImage(client, "agent", baseImage, log);
    return docker(client, { agent, work: await ensureImage(client, "work", baseImage, log) });
  },
  bubblewrap: async ({ searchPath, secretPaths }) => bubblewrap(searchPath, secretPaths),
};

/** The first back end on which a real box starts and runs git. Without one there are no runs, so this throws. */
export async function openSandbox(settings: SandboxSettings, data: DataDir, log: Logger): Promise<BoxHost> {
  const runtime = await ensureRuntime(data.runtime, data.user);
  const faults: string[] = [];
  for (const [name, open] of Object.entries(backends)) {
    if (settings.backend !== "auto" && settings.backend !== name) continue;
    try {
      const host = { sandbox: await open(settings, log), dir: data.boxes, runtime, user: data.user };
      await tryOut(host);
      log.info({ passedOver: faults }, `Boxes run on ${name}`);
      return host;
    } catch (error) {
      faults.push(`${name}: ${messageOf(error).trim()}`);
    }
  }
  throw new SetupError(["No sandbox works here.", ...faults, ...(await advice(data, faults))].join("\n  "));
}

async function tryOut(host: BoxHost): Promise<void> {
  const box = new Box(host, "work").create();
  try {
    await using tools = await ToolHost.open(box, { tenure: SOLE_TENURE, clock: systemClock });
    await tools.shell("git --version", [], AbortSignal.timeout(60 * SECOND));
  } finally {
    await box.remove();
  }
}

async function advice({ user, boxes }: DataDir, faults: string[]): Promise<string[]> {
  if (faults.some((fault) => fault.includes("source path"))) {
    return [`Boxes run as user ${user.uid}, who must be able to enter every directory above ${boxes}.`];
  }
  const restricted = await readFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8").catch(
    () => "",
  );
  return restricted.trim() === "1"
    ? [
        "AppArmor keeps bubblewrap from making user namespaces. `npm start` offers to add a profile that allows it.",
      ]
    : [];
}
