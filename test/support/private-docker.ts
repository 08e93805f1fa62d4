import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, globSync, mkdirSync, openSync, renameSync, rmdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import Docker from "dockerode";
import { eventually } from "../world/eventually.ts";

const CACHE = join(import.meta.dirname, "../../.cache");
export const BASE_IMAGE = "switchboard-test-base:local";

/** Why the Docker suite cannot run here, if it cannot. */
export function whyNoDocker() {
  const missing = ["dockerd", "mmdebstrap"].find((name) => spawnSync(name, ["--version"]).error);
  return missing
    ? `${missing} is not installed`
    : process.getuid() === 0
      ? undefined
      : "its private dockerd needs root";
}

/** A daemon of our own, which leaves the network alone, with a base image that came from no registry. */
export async function startPrivateDocker(dir) {
  const socketPath = join(dir, "docker.sock");
  const cgroup = `switchboard-test-${basename(dir)}`;
  writeFileSync(join(dir, "daemon.json"), JSON.stringify({ "deprecated-key-path": join(dir, "key.json") }));
  const paths = { "config-file": "daemon.json", "data-root": "data", "exec-root": "exec", pidfile: "pid" };
  const log = openSync(join(dir, "dockerd.log"), "w");
  const daemon = spawn(
    "dockerd",
    [
      ...Object.entries(paths).map(([flag, name]) => `--${flag}=${join(dir, name)}`),
      ...["iptables", "ip6tables", "ip-forward", "ip-masq"].map((flag) => `--${flag}=false`),
      "--bridge=none",
      "--exec-opt=native.cgroupdriver=cgroupfs",
      `--cgroup-parent=/${cgroup}`,
      `--host=unix://${socketPath}`,
    ],
    { stdio: ["ignore", log, log] },
  );
  const exited = once(daemon, "exit");
  const client = new Docker({ socketPath });
  const stop = async () => {
    const containers = await client.listContainers({ all: true }).catch(() => []);
    await Promise.allSettled(containers.map(({ Id }) => client.getContainer(Id).remove({ force: true })));
    daemon.kill();
    await exited;
    spawnSync("umount", [join(dir, "exec/netns/default"), join(dir, "data")]);
    for (const left of globSync(`/sys/fs/cgroup/{,*/}${cgroup}`)) if (existsSync(left)) rmdirSync(left);
  };

  try {
    const base = baseTarball();
    await eventually(
      () => client.ping().catch(() => false),
      () => `dockerd answered. See ${dir}/dockerd.log`,
    );
    const [repo, tag] = BASE_IMAGE.split(":");
    await once((await client.importImage(base, { repo, tag })).resume(), "end");
  } catch (error) {
    await stop();
    throw error;
  }
  return { host: `unix://${socketPath}`, stop };
}

/** A minimal system of this machine's own release, from its own apt sources. */
function baseTarball() {
  const tarball = join(CACHE, "base.tar");
  if (existsSync(tarball)) return tarball;
  mkdirSync(CACHE, { recursive: true });
  const release = execFileSync("sh", ["-c", ". /etc/os-release; printf %s $VERSION_CODENAME"]).toString();
  const draft = join(CACHE, "draft.tar");
  const slim = ["doc", "man", "locale"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`);
  execFileSync("mmdebstrap", ["--quiet", "--variant=minbase", "--include=git", ...slim, release, draft], {
    stdio: "inherit",
  });
  renameSync(draft, tarball);
  return tarball;
}
