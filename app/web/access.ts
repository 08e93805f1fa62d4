import { type Context, Hono, type MiddlewareHandler } from "hono";
import { deleteCookie } from "hono/cookie";
import { html } from "hono/html";
import type { Logger } from "pino";
import { messageOf } from "../../queue/errors.ts";
import { atLeast, type Repo, type Rights } from "../../queue/records/thread.ts";
import type { Channel } from "../channels/channel.ts";
import { authorizeUrl, identify, type OAuthClient } from "../channels/github/sign-in.ts";
import { alert, card } from "./pages/layout.ts";
import { giveCookie, isSame, newSecret, type Sessions, type Viewer } from "./sessions.ts";

export const CALLBACK_PATH = "/sign-in/callback";
const PENDING = "switchboard-sign-in";

export type SignedIn = { Variables: { viewer: Viewer } };

export interface AccessOptions {
  sessions: Sessions;
  channel: Pick<Channel, "rights">;
  /** Without it, only the operator can sign in. */
  oauth: OAuthClient | undefined;
  log: Logger;
}

/** Where to go after signing in: only ever one of our own pages. */
const safeNext = (next: unknown) =>
  typeof next === "string" && /^\/runs(\/[\w/]+)?$/.test(next) ? next : "/runs";

export async function maySee(
  { person }: Viewer,
  repo: Repo,
  { channel, log }: AccessOptions,
  needed: Rights = "write",
): Promise<boolean> {
  if (!person) return true;
  const rights = await channel.rights(repo, person).catch((error: unknown) => {
    // The app may have been taken off the repository.
    log.warn({ err: error, repo: repo.id }, "Cannot check a viewer's rights");
    return "none" as const;
  });
  return atLeast(rights, needed);
}

/** Lets only those through who are signed in, and a change only if it comes from our own form. */
export function requireViewer(options: AccessOptions): MiddlewareHandler<SignedIn> {
  return async (c, next) => {
    const viewer = await options.sessions.viewerOf(c);
    if (!viewer) return askToSignIn(c, options, c.req.path);
    // Browsers do not send a bearer by themselves, so it needs no form key.
    if (
      c.req.method === "POST" &&
      viewer.formKey &&
      !isSame((await c.req.parseBody()).formKey, viewer.formKey)
    )
      return c.text("That did not come from one of our pages. Reload the page and try again.\n", 403);
    c.set("viewer", viewer);
    return next();
  };
}

export const operatorOnly: MiddlewareHandler<SignedIn> = async (c, next) =>
  c.var.viewer.person ? c.text("This is for the operator.\n", 403) : next();

export function signInRoutes(options: AccessOptions): Hono {
  const { sessions, oauth, log } = options;
  return new Hono()
    .post("/sign-in", async (c) => {
      const { token, next } = await c.req.parseBody();
      if (!sessions.isOperatorToken(typeof token === "string" && token.trim()))
        return askToSignIn(c, options, next, "That is not the operator's token.");
      await sessions.signIn(c);
      return c.redirect(safeNext(next), 303);
    })
    .get("/sign-in/github", (c) => {
      if (!oauth) return c.notFound();
      const state = newSecret();
      giveCookie(c, PENDING, `${state} ${safeNext(c.req.query("next"))}`, sessions.isSecure);
      return c.redirect(authorizeUrl(oauth, state));
    })
    .get(CALLBACK_PATH, async (c) => {
      const [state, next] = deleteCookie(c, PENDING, { path: "/" })?.split(" ") ?? [];
      const code = c.req.query("code");
      if (!oauth || !code || !isSame(c.req.query("state"), state))
        return askToSignIn(c, options, next, "That sign-in was cancelled, or did not start in this browser.");
      const who = await identify(oauth, code, log).catch(messageOf);
      if (typeof who === "string") return askToSignIn(c, options, next, `GitHub did not sign you in: ${who}`);
      await sessions.signIn(c, who);
      return c.redirect(safeNext(next));
    })
    .post("/sign-out", requireViewer(options), async (c) => {
      await sessions.signOut(c);
      return c.redirect("/runs", 303);
    });
}

async function askToSignIn(
  c: Context,
  { oauth }: AccessOptions,
  wanted: unknown,
  fault?: string,
): Promise<Response> {
  const next = safeNext(wanted);
  const body = html`${alert(fault)}
    <p>Runs hold private code. You will see those of the repositories that you can write to.</p>
    ${oauth && html`<p><a class="button" href="/sign-in/github?next=${next}">Sign in with GitHub</a></p>`}
    <details ${oauth ? "" : "open"}>
      <summary>I am the operator</summary>
      <form method="post" action="/sign-in">
        <input type="hidden" name="next" value="${next}" />
        <label
          >Operator token<input type="password" name="token" required autocomplete="current-password" />
          <small><code>switchboard token</code> prints it on the server.</small></label
        >
        <button class="quiet">Sign in</button>
      </form>
    </details>`;
  return c.html(card("Sign in", undefined, body), 401, { "www-authenticate": "Bearer" });
}
