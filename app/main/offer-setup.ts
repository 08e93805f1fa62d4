import type { Logger } from "pino";
import { asHandler } from "../web/http.ts";
import { unavailable, type WebServer } from "../web/serve.ts";
import { newSecret, type Sessions } from "../web/sessions.ts";
import { createSetup } from "../web/setup.ts";
import type { Settings } from "./settings.ts";
import { store } from "./stored.ts";
import { tryModel } from "./try-model.ts";

const USUAL_KEYS = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"];

/** Serves the set-up pages until an app has been made, and then calls `open`. Returns the one-time link. */
export function offerSetup(
  settings: Settings,
  server: WebServer,
  open: (settings: Settings) => Promise<{ sessions: Sessions | undefined }>,
  log: Logger,
): string {
  const { GITHUB_API_URL, SWITCHBOARD_PUBLIC_URL } = settings.variables;
  // GitHub gives the credentials only once, so find out now whether we can write.
  settings.operatorToken();
  const token = newSecret();
  const setup = createSetup({
    token,
    apiUrl: GITHUB_API_URL,
    publicUrl: SWITCHBOARD_PUBLIC_URL,
    localUrl: server.url,
    keyNames: missingKeys(settings),
    log,
    async tryModel(keys) {
      const models = settings.reread(keys).models();
      const access = models.get(models.default);
      if (access) await tryModel(access);
      return models.default;
    },
    async finish(app, publicUrl, keys, c) {
      store(settings.dataDir, {
        APP_ID: String(app.id),
        PRIVATE_KEY: app.pem,
        WEBHOOK_SECRET: app.webhook_secret,
        GITHUB_CLIENT_ID: app.client_id,
        GITHUB_CLIENT_SECRET: app.client_secret,
        GITHUB_API_URL,
        SWITCHBOARD_PUBLIC_URL: publicUrl,
        ...keys,
      });
      const { sessions } = await open(settings.reread()).catch((error: unknown) => {
        log.error(
          { err: error },
          "The app was made, but Switchboard cannot run. Mend this and start it again",
        );
        server.answerWith(unavailable("Switchboard could not start. Its log says why."));
        throw error;
      });
      await sessions?.signIn(c);
    },
  });
  server.answerWith(asHandler(setup));
  return `${SWITCHBOARD_PUBLIC_URL ?? server.url}/setup?token=${token}`;
}

function missingKeys(settings: Settings): string[] {
  try {
    settings.models();
    return [];
  } catch {
    const named = Object.values(settings.config.providers).flatMap(({ apiKeyEnv }) =>
      apiKeyEnv && !settings.variable(apiKeyEnv) ? [apiKeyEnv] : [],
    );
    return named.length > 0 ? named : USUAL_KEYS;
  }
}
