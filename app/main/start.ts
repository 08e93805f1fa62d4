import { join } from "node:path";
import type { DestinationStream } from "pino";
import { Secrets } from "../../proxy/secrets.ts";
import { type Clock, systemClock } from "../../queue/clock.ts";
import { connect } from "../../queue/connect.ts";
import { startEmbeddedRedis } from "../../queue/embedded-redis.ts";
import { SetupError } from "../../queue/errors.ts";
import { RequestQueue } from "../../queue/requests.ts";
import { AppCredentials } from "../channels/github/app-credentials.ts";
import { GitHubChannel } from "../channels/github/github-channel.ts";
import { type Handler, sendText } from "../web/http.ts";
import { createIntake } from "../web/intake.ts";
import { serve } from "../web/serve.ts";
import { createLog } from "./log.ts";
import { openWorker } from "./open-worker.ts";
import { all, type Settings } from "./settings.ts";

/** `up` is both of the others in one process, with its own Redis if none is named. */
export type Role = "up" | "app" | "worker";

export interface Switchboard extends AsyncDisposable {
  url: string;
  redisAddress: string;
}

/** Wires one process together. It resolves once the process is ready for work. */
export async function start(
  role: Role,
  settings: Settings,
  { clock = systemClock, logTo }: { clock?: Clock; logTo?: DestinationStream } = {},
): Promise<Switchboard> {
  const { config, variables } = settings;
  const [app, webhookSecret, models] = all(
    () => settings.app(),
    () => (role === "worker" ? undefined : settings.webhookSecret()),
    () => (role === "app" ? undefined : settings.models()),
    () => {
      if (role === "up" || variables.SWITCHBOARD_REDIS_URL) return;
      throw new SetupError("SWITCHBOARD_REDIS_URL is not set. The app and its workers meet in that Redis.");
    },
  );
  const secrets = new Secrets();
  const redisPassword = URL.parse(variables.SWITCHBOARD_REDIS_URL ?? "")?.password;
  for (const secret of [app.privateKey, webhookSecret, redisPassword, ...(models?.keys ?? [])])
    secrets.add(secret ?? "");
  const log = createLog(variables.LOG_LEVEL, secrets, logTo);

  await using parts = new AsyncDisposableStack();
  const credentials = await AppCredentials.open(app, secrets, clock, log);
  const redisAddress =
    variables.SWITCHBOARD_REDIS_URL ??
    parts.use(await startEmbeddedRedis(join(settings.dataDir, "redis"))).address;
  const redisFor = async (manner: Parameters<typeof connect>[1]) =>
    parts.adopt(await connect(redisAddress, manner, log), (redis) => redis.disconnect());

  if (models) {
    const redis = await redisFor("patient");
    const channel = new GitHubChannel({
      apiUrl: app.apiUrl,
      credentials,
      allowBots: config.allowBots,
      clock,
      log,
    });
    parts.use(await openWorker(settings, { redis, channel, models, secrets, clock, log }));
  }

  const redis = await redisFor("impatient");
  const routes: Record<string, Handler> = {
    "GET /healthz": (_, response) =>
      redis.status === "ready"
        ? sendText(response, 200, "ok")
        : sendText(response, 503, "Redis is unreachable."),
  };
  if (webhookSecret) {
    const identity = {
      login: credentials.login,
      handles: ["switchboard", credentials.slug],
      allowBots: config.allowBots,
    };
    const queue = parts.use(new RequestQueue(redis));
    routes["POST /api/github/webhooks"] = await createIntake({ ...app, webhookSecret, identity, queue, log });
  }
  const { url } = parts.use(await serve(routes, variables.HOST, variables.PORT, log));
  log.info({ url, role, app: credentials.slug, model: models?.default }, "Switchboard is ready");

  const running = parts.move();
  return { url, redisAddress, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
