import type { DestinationStream } from "pino";
import { type Clock, systemClock } from "../../queue/clock.ts";
import { SetupError } from "../../queue/errors.ts";
import { serve } from "../web/serve.ts";
import { createLog } from "./log.ts";
import { offerSetup } from "./offer-setup.ts";
import { openRole, type Role } from "./open-role.ts";
import { all, type Settings } from "./settings.ts";

export interface Switchboard extends AsyncDisposable {
  url: string;
  /** Set if there is no GitHub App yet. It starts work once someone has made one there. */
  setupUrl?: string;
}

/** Wires one process together. It resolves once the process is ready for work, or for its set-up. */
export async function start(
  role: Role,
  settings: Settings,
  { clock = systemClock, logTo }: { clock?: Clock; logTo?: DestinationStream } = {},
): Promise<Switchboard> {
  const { variables } = settings;
  const isNew = role !== "worker" && !variables.APP_ID;
  all(
    () => isNew || settings.app(),
    () => isNew || role === "worker" || settings.webhookSecret(),
    () => isNew || role === "app" || settings.models(),
    () => {
      if (role === "up" || variables.SWITCHBOARD_REDIS_URL) return;
      throw new SetupError("SWITCHBOARD_REDIS_URL is not set. The app and its workers meet in that Redis.");
    },
  );
  const secrets = settings.secrets();
  const log = createLog(variables.LOG_LEVEL, secrets, logTo);

  await using parts = new AsyncDisposableStack();
  const opened = parts.use(new AsyncDisposableStack());
  const server = parts.use(await serve(variables.HOST, variables.PORT, log));
  const open = async (from: Settings) =>
    opened.use(await openRole(role, from, { server, secrets, clock, log }));
  const setupUrl = isNew ? offerSetup(settings, server, open, log) : undefined;
  if (!isNew) await open(settings);

  const running = parts.move();
  return { url: server.url, setupUrl, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
