import type Docker from "dockerode";
import { z } from "zod";
import type { BoxKind, BoxProcess, Sandbox } from "./sandbox.ts";

const GB = 2 ** 30;
const LIMITS: Record<BoxKind, Docker.HostConfig> = {
  agent: { Memory: 2 * GB, MemorySwap: 2 * GB, PidsLimit: 128 },
  work: { Memory: 4 * GB, MemorySwap: 4 * GB, PidsLimit: 2048 },
};

const Refusal = z.object({ statusCode: z.number() });
export const statusOf = (error: unknown) => Refusal.safeParse(error).data?.statusCode;

export function docker(client: Docker, images: Record<BoxKind, string>): Sandbox {
  const nameOf = (id: string) => `switchboard-${id}`;

  return {
    name: "docker",

    async start({ id, kind, argv, env, cwd, mounts, user }) {
      const container = await client.createContainer({
        name: nameOf(id),
        Image: images[kind],
        Entrypoint: argv,
        Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
        WorkingDir: cwd,
        User: `${user.uid}:${user.gid}`,
        Hostname: "box",
        Labels: { "switchboard.box": id },
        HostConfig: {
          ...LIMITS[kind],
          NetworkMode: "none",
          Init: true,
          ReadonlyRootfs: true,
          CapDrop: ["ALL"],
          SecurityOpt: ["no-new-privileges"],
          LogConfig: { Type: "json-file", Config: { "max-size": "1m" } },
          Mounts: mounts.map(({ source, target, writable }) => ({
            Type: "bind",
            Source: source,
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
