import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Logger } from "pino";
import { SECOND, systemClock } from "../../queue/clock.ts";
import { messageOf, SetupError } from "../../queue/errors.ts";
import { SOLE_TENURE, ToolHost } from "../workspace/tool-host.ts";
import { Box, type BoxHost } from "./box.ts";
import { bubblewrap } from "./bubblewrap.ts";
import type { DataDir } from "./data-dir.ts";
import { ensureImage } from "./docker-images.ts";
import { docker } from "./docker.ts";
import { MB } from "./files.ts";
import { Maker } from "./maker.ts";
import { ensureRuntime } from "./runtime.ts";
import type { Sandbox } from "./sandbox.ts";

export interface SandboxSettings {
  backend: "auto" | Sandbox["name"];
  baseImage: string;
  images: string[];
  runtime?: string;
  limits: Record<"memoryMegabytes" | "cpus" | "processes" | "diskMegabytes" | "logMegabytes", number>;
  /** For a worker in a container: the Docker volume that is mounted as its data directory. */
  dataVolume?: string;
  /** The path of the Docker daemon's socket. Boxes mount our directories, so the daemon must be on this host. */
  dockerSocket: string;
  /** Where to look for `bwrap`. */
  searchPath: string;
  /** Files and directories that no box may see. */
  secretPaths: string[];
}

const backends: Record<
  Sandbox["name"],
  (settings: SandboxSettings, data: DataDir, log: Logger) => Promise<Sandbox>
> = {
  async docker({ dockerSocket, baseImage, images, runtime, dataVolume }, { id, root }, log) {
    const { default: Docker } = await import("dockerode");
    const client = new Docker({ socketPath: dockerSocket });
    await client.ping();
    for (const image of [baseImage, ...images]) await ensureImage(client, image, log);
    const hostRoot = dataVolume ? (await client.getVolume(dataVolume).inspect()).Mountpoint : root;
    const onHost = (path: string) =>
      path.startsWith(`${root}/`) ? hostRoot + path.slice(root.length) : path;
    return docker(client, { image: baseImage, runtime, home: id, onHost });
  },
  async bubblewrap({ searchPath, secretPaths, runtime }) {
    if (runtime)
      throw new SetupError(`It cannot use the runtime ${runtime}, which sandbox.runtime asks for.`);
    return bubblewrap(searchPath, secretPaths);
  },
};

function limitsOf({ limits }: SandboxSettings): BoxHost["limits"] {
  const { memoryMegabytes, cpus, processes, diskMegabytes, logMegabytes } = limits;
  return {
    agent: { memoryBytes: 2048 * MB, cpus: 2, processes: 128, diskBytes: logMegabytes * MB },
    work: { memoryBytes: memoryMegabytes * MB, cpus, processes, diskBytes: diskMegabytes * MB },
  };
}

/** The first back end on which a real box starts and runs git. Without one there are no runs, so this throws. */
export async function openSandbox(settings: SandboxSettings, data: DataDir, log: Logger): Promise<BoxHost> {
  const runtime = await ensureRuntime(data.runtime, data.user);
  const common = {
    dir: data.boxes,
    runtime,
    user: data.user,
    maker: await Maker.join(data.makers),
    limits: limitsOf(settings),
  };
  // One back end can neither find nor kill another's boxes.
  const chosen = join(data.root, "backend");
  const inUse = (await readdir(data.boxes)).length > 0 && (await readFile(chosen, "utf8").catch(() => ""));
  const faults: string[] = [];
  for (const [name, open] of Object.entries(backends)) {
    if (settings.backend !== "auto" && settings.backend !== name) continue;
    try {
      if (inUse && inUse !== name)
        throw new Error(`There are boxes on ${inUse}. To change, stop them and empty ${data.boxes}.`);
      const host = { sandbox: await open(settings, data, log), ...common };
      await tryOut(host);
      await writeFile(chosen, name);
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
    await tools.shell("git --version; bash -c true", [], AbortSignal.timeout(60 * SECOND));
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
