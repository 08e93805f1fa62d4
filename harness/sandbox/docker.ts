import type Docker from "dockerode";
import { z } from "zod";
import type { BoxProcess, Sandbox } from "./sandbox.ts";

export interface DockerOptions {
  image: string;
  runtime: string | undefined;
  /** Tells this data directory's containers from others on the daemon. */
  home: string;
  /** A path of ours, as the daemon sees it. */
  onHost: (path: string) => string;
}

const CPU_PERIOD = 100_000;

const Refusal = z.object({ statusCode: z.number() });
export const statusOf = (error: unknown) => Refusal.safeParse(error).data?.statusCode;

export function docker(client: Docker, { home, onHost, ...options }: DockerOptions): Sandbox {
  const nameOf = (id: string) => `switchboard-${id}`;

  return {
    name: "docker",

    async start({ id, argv, env, cwd, mounts, user, limits, image }) {
      const container = await client.createContainer({
        name: nameOf(id),
        Image: image ?? options.image,
        Entrypoint: argv,
        Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
        WorkingDir: cwd,
        User: `${user.uid}:${user.gid}`,
        Hostname: "box",
        Labels: { "switchboard.box": id, "switchboard.home": home },
        Healthcheck: { Test: ["NONE"] },
        HostConfig: {
          Memory: limits.memoryBytes,
          MemorySwap: limits.memoryBytes,
          ShmSize: Math.floor(limits.memoryBytes / 4),
          CpuPeriod: CPU_PERIOD,
          CpuQuota: Math.round(limits.cpus * CPU_PERIOD),
          PidsLimit: limits.processes,
          Ulimits: [
            { Name: "fsize", Soft: limits.diskBytes, Hard: limits.diskBytes },
            { Name: "core", Soft: 0, Hard: 0 },
          ],
          Runtime: options.runtime,
          NetworkMode: "none",
          Init: true,
          ReadonlyRootfs: true,
          CapDrop: ["ALL"],
          SecurityOpt: ["no-new-privileges"],
          LogConfig: { Type: "json-file", Config: { "max-size": "1m" } },
          Mounts: mounts.map(({ source, target, writable }) => ({
            Type: "bind",
            Source: onHost(source),
            Target: target,
            ReadOnly: !writable,
          })),
        },
      });
      await container.start();
      return processOf(container);
    },

    async find({ id }) {
      const container = client.getContainer(nameOf(id));
      try {
        return (await container.inspect()).State.Running ? processOf(container) : undefined;
      } catch (error) {
        if (statusOf(error) !== 404) throw error;
        return undefined;
      }
    },

    async list() {
      const containers = await client.listContainers({
        all: true,
        filters: { label: [`switchboard.home=${home}`] },
      });
      return containers.flatMap(({ Labels }) => Labels["switchboard.box"] ?? []);
    },

    async kill({ id }) {
      const container = client.getContainer(nameOf(id));
      try {
        await container.remove({ force: true, v: true });
      } catch (error) {
        // 409: someone else is removing it.
        if (statusOf(error) === 409) await container.wait({ condition: "removed" }).catch(() => {});
        else if (statusOf(error) !== 404) throw error;
      }
    },
  };
}

function processOf(container: Docker.Container): BoxProcess {
  return {
    async exited(abortSignal) {
      await container.wait({ abortSignal }).catch((error: unknown) => {
        if (statusOf(error) !== 404) throw error;
      });
      const framed = await container.logs({ stderr: true, tail: 20 }).catch(() => Buffer.alloc(0));
      // Each line comes after an eight-byte header, whose last four bytes are its length.
      let output = "";
      for (let at = 0; at + 8 <= framed.length; at += 8 + framed.readUInt32BE(at + 4)) {
        output += framed.toString("utf8", at + 8, at + 8 + framed.readUInt32BE(at + 4));
      }
      return output.slice(-1000);
    },
  };
}
