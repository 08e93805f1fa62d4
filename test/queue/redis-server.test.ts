import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { Redis } from "ioredis";
import { startEmbeddedRedis } from "../../queue/embedded-redis.ts";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";

const world = useWorld({ roles: [] });

test("the embedded Redis comes back by itself after a kill, with all that it had acknowledged", async () => {
  await using server = await startEmbeddedRedis(join(world.dir, "killed"));
  const redis = new Redis(server.address, { maxRetriesPerRequest: null }).on("error", () => {});
  await redis.set("kept", "yes");
  const pid = async () => Number(/process_id:(\d+)/.exec(await redis.info("server"))[1]);
  const first = await pid();
  process.kill(first, "SIGKILL");
  await eventually(async () => (await pid()) !== first);
  expect(await redis.get("kept")).toBe("yes");
  redis.disconnect();
});

test("a backup is restored as the manual says", async () => {
  await world.redis.set("backed-up", "yes");
  const dir = join(world.dir, "restored/appendonlydir");
  mkdirSync(dir, { recursive: true });
  await world.redis.save();
  execFileSync("cp", [join(world.dir, "redis/dump.rdb"), join(dir, "appendonly.aof.1.base.rdb")]);
  writeFileSync(join(dir, "appendonly.aof.manifest"), "file appendonly.aof.1.base.rdb seq 1 type b\n");
  await using server = await startEmbeddedRedis(join(dir, ".."));
  const redis = new Redis(server.address);
  expect(await redis.get("backed-up")).toBe("yes");
  redis.disconnect();
});

test("a mention is answered over TLS with a password, and an untrusted certificate stops start-up", async () => {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(world.dir, name));
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject],
    { stdio: "ignore" },
  );
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await probe[Symbol.asyncDispose]();
  const settings = {
    port: 0,
    bind: "127.0.0.1",
    "tls-port": port,
    "tls-cert-file": cert,
    "tls-key-file": key,
    "tls-auth-clients": "no",
    requirepass: "a-password",
    save: "",
  };
  using server = spawn(
    "redis-server",
    Object.entries(settings).flatMap(([name, value]) => [`--${name}`, `${value}`]),
    { cwd: world.dir },
  );
  let log = "";
  server.stdout.on("data", (chunk) => (log += chunk));
  await eventually(
    () => log.includes("Ready to accept"),
    () => log,
  );

  const env = { SWITCHBOARD_REDIS_URL: `rediss://:a-password@127.0.0.1:${port}` };
  await expect(world.spawn("up", { env })).rejects.toThrow("self-signed certificate");
  const switchboard = await world.spawn("up", { env: { ...env, NODE_EXTRA_CA_CERTS: cert } });
  world.model.script = () => "Because.";
  const issue = world.github.createRepo().openIssue({ body: "@switchboard agent:explore why?" });
  await eventually(() => issue.answers.length > 0);
  await switchboard.stop();
  expect(issue.answers).toEqual([expect.stringMatching(/^Because/)]);
});
