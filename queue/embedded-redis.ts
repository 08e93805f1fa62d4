import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { messageOf, SetupError } from "./errors.ts";

const RESTART_MS = 250;

export interface EmbeddedRedis extends AsyncDisposable {
  address: string;
}

/** Starts a Redis that listens only on a private socket in `dir` and keeps an append-only file there. If it dies, it is started again. */
export async function startEmbeddedRedis(dir: string): Promise<EmbeddedRedis> {
  const address = join(dir, "redis.sock");
  const logFile = join(dir, "redis.log");
  await mkdir(dir, { recursive: true, mode: 0o700 });
  // One may have outlived a killed process. A second on the same files would corrupt them.
  if ((await probe(address)) !== "absent") {
    while ((await probe(address)) === "loading") await sleep(50);
    return { address, [Symbol.asyncDispose]: async () => {} };
  }

  const settings = {
    port: "0",
    unixsocket: address,
    unixsocketperm: "700",
    dir,
    logfile: logFile,
    appendonly: "yes",
    save: "",
    "maxmemory-policy": "noeviction",
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  let server = await launch(args, address, logFile);
  const stopping = new AbortController();
  const supervising = (async () => {
    for (;;) {
      await server.exited;
      await sleep(RESTART_MS, undefined, { signal: stopping.signal });
      server = await launch(args, address, logFile).catch(() => server);
      if (stopping.signal.aborted) server.process.kill("SIGTERM");
    }
  })().catch(() => {});
  return {
    address,
    async [Symbol.asyncDispose]() {
      stopping.abort();
      server.process.kill("SIGTERM");
      await supervising;
    },
  };
}

async function launch(args: string[], address: string, logFile: string) {
  // In its own process group, so that Ctrl-C reaches us first and runs can still be handed over.
  const server = spawn("redis-server", args, { detached: true, stdio: "ignore" });
  await once(server, "spawn").catch((error: unknown) => {
    throw new SetupError(
      `Cannot start redis-server (${messageOf(error)}). Install it, or set SWITCHBOARD_REDIS_URL.`,
    );
  });
  const exited = once(server, "exit");
  while ((await probe(address)) !== "ready") {
    if (server.exitCode !== null || server.signalCode !== null) {
      const log = await readFile(logFile, "utf8").catch(() => "");
      throw new SetupError(`redis-server stopped as it started:\n${log.slice(-1000)}`);
    }
    await sleep(10);
  }
  return { process: server, exited };
}

async function probe(path: string): Promise<"absent" | "loading" | "ready"> {
  const redis = new Redis({ path, lazyConnect: true, enableReadyCheck: false, retryStrategy: () => null });
  redis.on("error", () => {});
  try {
    await redis.connect();
    return (await redis.info("persistence")).includes("\nloading:1") ? "loading" : "ready";
  } catch {
    return "absent";
  } finally {
    if (redis.status !== "end") redis.disconnect();
  }
}
