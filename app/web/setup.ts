import type { Context, Hono } from "hono";
import { getCookie } from "hono/cookie";
import type { Logger } from "pino";
import { z } from "zod";
import { messageOf } from "../../queue/errors.ts";
import {
  claimApp,
  type CreatedApp,
  creationUrl,
  manifest,
  WEBHOOK_PATH,
} from "../channels/github/manifest.ts";
import { webUrlOf } from "../channels/github/urls.ts";
import { CALLBACK_PATH } from "./access.ts";
import { confirmPage, donePage, lockedPage, type SetupForm, setupPage } from "./pages/setup.ts";
import { giveCookie, isSame, newSecret } from "./sessions.ts";
import { createSite } from "./site.ts";

const COOKIE = "switchboard-setup";
const Address = z.url({ protocol: /^https?$/, error: "An address must start with http:// or https://." });
const Form = z.object({
  name: z.string().trim().min(1, "The app needs a name.").max(34),
  organisation: z
    .string()
    .trim()
    .regex(/^@?[\w-]*$/, "Give the organisation's name as it is in its address.")
    .transform((name) => name.replace("@", "")),
  publicUrl: Address.transform((url) => new URL(url).origin),
  forwardUrl: z.literal("").or(Address),
  keyName: z.string().optional(),
  key: z.string().trim().default(""),
});

const isLocal = (url: string) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);

export interface SetupOptions {
  /** Opens the page, once. */
  token: string;
  apiUrl: string;
  publicUrl: string | undefined;
  /** Where this process listens. */
  localUrl: string;
  /** The variables of which one must be given a model key. Empty if there is a key already. */
  keyNames: string[];
  /** Makes one call. Resolves to the model's name. */
  tryModel(keys: Record<string, string>): Promise<string>;
  /** Stores the credentials, starts serving in place of these pages, and signs the browser in. */
  finish(app: CreatedApp, publicUrl: string, keys: Record<string, string>, c: Context): Promise<void>;
  log: Logger;
}

/** GitHub's manifest flow, for the one browser that has the printed link. */
export function createSetup(options: SetupOptions): Hono {
  const { apiUrl, keyNames, log } = options;
  const [browser, state] = [newSecret(), newSecret()];
  const about = { state, keyNames, github: webUrlOf(apiUrl) };
  let token: string | undefined = options.token;
  let chosen: z.infer<typeof Form> | undefined;
  const keysIn = ({ keyName = "", key }: z.infer<typeof Form>) =>
    keyNames.includes(keyName) ? { [keyName]: key } : {};
  const blank = (c: Context): SetupForm => ({
    name: manifest.name,
    organisation: "",
    publicUrl: options.publicUrl ?? new URL(c.req.url).origin,
    forwardUrl: "",
  });

  return createSite(log, [about.github])
    .use(async (c, next) => {
      if (c.req.method === "GET" && isSame(c.req.query("token"), token)) {
        token = undefined;
        giveCookie(c, COOKIE, browser, false);
        return c.redirect("/setup");
      }
      // Not a success, so that GitHub counts a webhook as failed and we can ask for it again.
      if (!c.req.path.startsWith("/setup")) return c.html(lockedPage(), 503);
      return isSame(getCookie(c, COOKIE), browser) ? next() : c.html(lockedPage(), 403);
    })
    .get("/setup", (c) => c.html(setupPage(chosen ?? blank(c), about)))
    .post("/setup", async (c) => {
      const typed = await c.req.parseBody();
      if (!isSame(typed.state, state)) return c.html(lockedPage(), 403);
      try {
        const form = readForm(typed, about.github);
        const model = await options.tryModel(keysIn(form));
        chosen = form;
        // The browser's cookie is for the address that it is using, which need not be the public one.
        const back = c.req.header("origin") ?? new URL(c.req.url).origin;
        return c.html(
          confirmPage(model, creationUrl(apiUrl, form.organisation, state), manifestFor(form, back)),
        );
      } catch (error) {
        return c.html(setupPage({ ...blank(c), ...typed }, { ...about, fault: messageOf(error) }), 400);
      }
    })
    .get("/setup/callback", async (c) => {
      if (!chosen || !isSame(c.req.query("state"), state)) return c.html(lockedPage(), 403);
      const app = await claimApp(apiUrl, c.req.query("code") ?? "", log).catch(messageOf);
      if (typeof app === "string")
        return c.html(
          setupPage(chosen, { ...about, fault: `GitHub did not hand the app over: ${app}` }),
          502,
        );
      const forward =
        chosen.forwardUrl &&
        `npx smee-client --url ${chosen.forwardUrl} --target ${options.localUrl}${WEBHOOK_PATH}`;
      const hiddenAt =
        !forward && isLocal(options.localUrl) && !isLocal(chosen.publicUrl) ? options.localUrl : undefined;
      const fault = await options
        .finish(app, chosen.publicUrl, keysIn(chosen), c)
        .then(() => undefined, messageOf);
      return c.html(donePage(app.html_url, { forward, hiddenAt, fault }));
    });
}

function readForm(typed: unknown, github: string): z.infer<typeof Form> {
  const { data: form, error } = Form.safeParse(typed);
  if (!form) throw new Error(error.issues.map(({ message }) => message).join("\n"));
  if (isLocal(form.forwardUrl || form.publicUrl) && !isLocal(github))
    throw new Error("GitHub cannot reach that address. Give a public one, or a forwarding address.");
  return form;
}

function manifestFor({ name, publicUrl, forwardUrl }: SetupForm, back: string) {
  return {
    ...manifest,
    name,
    url: publicUrl,
    hook_attributes: { url: forwardUrl || publicUrl + WEBHOOK_PATH },
    redirect_url: `${back}/setup/callback`,
    callback_urls: [publicUrl + CALLBACK_PATH],
    setup_url: `${publicUrl}/runs`,
  };
}
