import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import Docker from "dockerode";
import { Redis } from "ioredis";
import { stringify } from "yaml";
import { bubblewrap } from "../../harness/sandbox/bubblewrap.ts";
import { startEmbeddedRedis } from "../../queue/embedded-redis.ts";
import { keys, PREFIX } from "../../queue/keys.ts";
import { readRun } from "../../queue/ledger.ts";
import { eventually } from "./eventually.ts";
import { GitHub } from "./github/github.ts";
import { WEBHOOK_SECRET } from "./github/webhooks.ts";
import { Model, MODEL_KEY } from "./model/model.ts";
import { removeDir, scratchDir } from "./scratch.ts";
import { SwitchboardProcess } from "./switchboard-process.ts";

/** A dollar for each million tokens in, and ten out. */
export const SCRIPTED = { cost: { input: 1, output: 10, cacheRead: 0.1, cacheWrite: 2 }, maxTokens: 8000 };

/** Real Switchboard processes, with real Redis, git, pi and boxes, between stand-ins for GitHub and the model. */
export class World {
  dir = scratchDir();
  processes: SwitchboardProcess[] = [];
  dataDirs = new Set<string>();
  github: GitHub;
  model: Model;
  redisServer;
  redis: Redis;
  options;
  #aheadMs = 0;

  /** `config` is merged over the usual switchboard.yml. With `roles: []` no process is started yet. */
  static async start({ roles = ["up"], ...options } = {}) {
    const world = new World();
    world.options = options;
    world.github = await GitHub.start(join(world.dir, "github"));
    world.github.now = () => Date.now() + world.#aheadMs;
    world.model = await Model.start();
    world.redisServer = await startEmbeddedRedis(join(world.dir, "redis"));
    world.redis = new Redis(world.redisServer.address, { maxRetriesPerRequest: null }).on("error", () => {});
    await Promise.all(roles.map((role) => world.spawn(role))).catch(async (error) => {
      await world.stop();
      throw error;
    });
    return world;
  }

  /** The environment of a process on `host`. Hosts share nothing but Redis. */
  environment({ host = "a", backend = "bubblewrap", config = {}, env = {}, models = {} } = {}) {
    const dataDir = join(this.dir, host);
    if (!this.dataDirs.has(dataDir)) {
      this.dataDirs.add(dataDir);
      mkdirSync(dataDir);
      // Test files share one copy of Node and pi.
      if (process.env.TEST_RUNTIME_DIR) symlinkSync(process.env.TEST_RUNTIME_DIR, join(dataDir, "runtime"));
    }
    const file = join(this.dir, `${this.github.nextId()}.yml`);
    const local = {
      api: "anthropic-messages",
      baseUrl: this.model.url,
      apiKeyEnv: "LOCAL_API_KEY",
      models: { scripted: SCRIPTED, ...models },
    };
    const completions = { ...local, api: "openai-completions", baseUrl: `${this.model.url}/v1` };
    const others = {
      completions,
      responses: { ...completions, api: "openai-responses" },
      // pi takes this for a provider with a dialect of its own.
      quirky: { ...completions, baseUrl: `${this.model.url}/cerebras.ai/v1` },
    };
    const sandbox = { backend, warm: 0, baseImage: "switchboard-test-base:local", ...config.sandbox };
    writeFileSync(
      file,
      stringify({
        model: "local/scripted",
        settleSeconds: 0,
        ...config,
        providers: { local, ...others, ...config.providers },
        sandbox,
      }),
    );
    return {
      PATH: process.env.PATH,
      NODE_COMPILE_CACHE: join(import.meta.dirname, "../../.cache/compiled"),
      APP_ID: String(this.github.appId),
      PRIVATE_KEY: this.github.privateKey,
      WEBHOOK_SECRET,
      GITHUB_API_URL: this.github.url,
      LOCAL_API_KEY: MODEL_KEY,
      HOST: "127.0.0.1",
      PORT: "0",
      SWITCHBOARD_CONFIG: file,
      SWITCHBOARD_DATA_DIR: dataDir,
      SWITCHBOARD_REDIS_URL: this.redisServer.address,
      DOCKER_HOST: process.env.TEST_DOCKER_HOST ?? `unix://${this.dir}/no-docker.sock`,
      // git is not Node, so it gets a guard of its own: a proxy that is not there, for all but loopback.
      all_proxy: "http://127.0.0.1:1",
      no_proxy: "127.0.0.1",
      ...env,
    };
  }

  async spawn(role = "up", own = {}) {
    const options = { ...this.options, ...own };
    const how = {
      env: this.environment(options),
      cwd: this.dir,
      aheadMs: this.#aheadMs,
      offline: !options.online,
    };
    const started = await SwitchboardProcess.start(role, how);
    this.processes.push(started);
    if (role !== "worker") this.github.webhooks.target = started.url;
    return started;
  }

  get log() {
    return this.processes.map(({ log }) => log).join("");
  }

  get faults() {
    return [...this.github.faults.splice(0), ...this.model.faults.splice(0)];
  }

  /** The directories of all boxes, on every host. */
  get boxes() {
    return [...this.dataDirs].flatMap((dir) =>
      readdirSync(dir).includes("boxes")
        ? readdirSync(join(dir, "boxes")).map((id) => join(dir, "boxes", id))
        : [],
    );
  }

  /** Moves every clock but Redis's. */
  async advance(ms) {
    this.#aheadMs += ms;
    await Promise.all(this.processes.filter(({ isRunning }) => isRunning).map((one) => one.advance(ms)));
  }

  /** Waits until every webhook, request, run and post so far has been dealt with. */
  async idle(limitMs?) {
    const { webhooks } = this.github;
    const work = [
      keys.live,
      keys.outboxDue,
      ...["wait", "active", "delayed"].map((state) => `${PREFIX}:requests:${state}`),
    ];
    await eventually(
      async () => {
        await webhooks.sent();
        const before = webhooks.deliveries.length;
        return !(await this.redis.exists(work)) && !webhooks.pending && webhooks.deliveries.length === before;
      },
      () => `Switchboard came to rest.\n${this.faults.join("\n")}\n${this.log.slice(-3000)}`,
      limitMs,
    );
  }

  /** The records of a repository's runs, oldest first. */
  async runs(repo) {
    const ids = (await this.redis.keys(keys.run("?".repeat(16)))).map((key) => key.slice(-16));
    const records = await Promise.all(ids.map((id) => readRun(this.redis, id)));
    return records
      .filter(({ run }) => run.request.thread.repo.id === repo.id)
      .toSorted((a, b) => a.run.admittedAt - b.run.admittedAt);
  }

  /** `dir` is one of `boxes`. */
  async killBox(dir) {
    const id = basename(dir);
    await bubblewrap(process.env.PATH, []).kill({ id, dir });
    const socketPath =
      this.options.backend === "docker" && process.env.TEST_DOCKER_HOST.replace("unix://", "");
    if (socketPath)
      await new Docker({ socketPath })
        .getContainer(`switchboard-${id}`)
        .kill()
        .catch(() => {});
  }

  /** As if the time had passed for which dead workers hold their runs and their posts. Redis's clock cannot be moved. */
  async expireLeases() {
    for (const key of [keys.live, keys.outboxDue]) {
      for (const member of await this.redis.zrangebyscore(key, 1, "(+inf"))
        await this.redis.zadd(key, "XX", 0, member);
    }
  }

  /** Kills Redis outright. Resolves to a function that starts it again on its files. */
  async killRedis() {
    process.kill(Number(/process_id:(\d+)/.exec(await this.redis.info("server"))[1]), "SIGKILL");
    await this.redisServer[Symbol.asyncDispose]();
    return async () => void (this.redisServer = await startEmbeddedRedis(join(this.dir, "redis")));
  }

  async stop() {
    await Promise.all(this.processes.map((one) => one.stop()));
    // Boxes outlive their workers.
    await Promise.all(this.boxes.map((dir) => this.killBox(dir)));
    this.redis.disconnect();
    await this.redisServer[Symbol.asyncDispose]();
    this.github.close();
    this.model.close();
    removeDir(this.dir);
  }
}
