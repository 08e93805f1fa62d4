import { randomUUID } from "node:crypto";
import { json, text } from "node:stream/consumers";
import { found, sendJson } from "../../listen.ts";
import { SLUG } from "../people.ts";
import { WEBHOOK_SECRET } from "../webhooks.ts";

export const CLIENT = {
  GITHUB_CLIENT_ID: "Iv1.a-client-id",
  GITHUB_CLIENT_SECRET: "a-client-secret-for-tests",
};
/** What each code was given out for. It works once. */
const codes = new Map();
const codeFor = (what, code = randomUUID()) => (codes.set(code, what), code);
function spend(code) {
  const what = codes.get(code);
  codes.delete(code);
  return what;
}
const installation = ({ url, permissions, events }) => ({
  id: 1,
  html_url: `${url}/settings/installations/1`,
  permissions,
  events,
});

/** GitHub's pages for making an app and for signing in. The browser is signed in there as `visit.user`. */
export function serveBrowserPages(github) {
  const visit = { user: undefined, manifest: undefined, path: undefined, callback: undefined };
  const sendBack = (response, to, url, what) =>
    response
      .writeHead(302, { location: `${to}?code=${codeFor(what)}&state=${url.searchParams.get("state")}` })
      .end();
  async function create(request, response, url) {
    const manifest = JSON.parse(new URLSearchParams(await text(request)).get("manifest"));
    Object.assign(visit, { manifest, path: url.pathname, callback: manifest.callback_urls[0] });
    github.webhooks.target = new URL(manifest.hook_attributes.url).origin;
    sendBack(response, manifest.redirect_url, url, manifest);
  }
  github.pages
    .set("POST /settings/apps/new", create)
    .set("POST /organizations/acme/settings/apps/new", create)
    .set("GET /login/oauth/authorize", (_, response, url) => {
      found(url.searchParams.get("client_id") === CLIENT.GITHUB_CLIENT_ID);
      sendBack(response, visit.callback ?? `${github.webhooks.target}/sign-in/callback`, url, visit.user);
    })
    .set("POST /login/oauth/access_token", async (request, response) => {
      const { code, client_secret } = await json(request);
      const user = client_secret === CLIENT.GITHUB_CLIENT_SECRET && spend(code);
      if (!user)
        return sendJson(response, 200, { error_description: "The code passed is incorrect or expired." });
      const access_token = `ghu_${randomUUID()}`;
      github.tokens.set(access_token, {
        user,
        expiresAt: Infinity,
        covers: () => false,
        allows: (needed) => needed === "user",
      });
      sendJson(response, 200, { access_token });
    });
  return visit;
}

export const operatorRoutes = {
  "apps/create-from-manifest": [
    "nothing",
    ({ github, params }) => ({
      id: found(spend(params.code)) && github.appId,
      slug: SLUG,
      html_url: `${github.url}/apps/${SLUG}`,
      pem: github.privateKey,
      webhook_secret: WEBHOOK_SECRET,
      client_id: CLIENT.GITHUB_CLIENT_ID,
      client_secret: CLIENT.GITHUB_CLIENT_SECRET,
    }),
  ],
  "apps/get-webhook-config-for-app": [
    "jwt",
    ({ github }) => ({ url: `${github.webhooks.target}/api/github/webhooks`, content_type: "json" }),
  ],
  "apps/list-installations": ["jwt", ({ github }) => [installation(github)]],
  "apps/get-repo-installation": ["jwt", ({ github, repo }) => found(repo) && installation(github)],
  "rate-limit/get": ["metadata:read", () => ({ resources: { core: { limit: 5000, remaining: 4321 } } })],
  "users/get-authenticated": ["user", ({ grant }) => grant.user],
  "apps/list-installations-for-authenticated-user": [
    "user",
    ({ github }) => ({ total_count: 1, installations: [installation(github)] }),
  ],
  "apps/list-installation-repos-for-authenticated-user": [
    "user",
    ({ github, grant: { user } }) => {
      const repositories = github.repos
        .filter(({ roles }) => roles.has(user))
        .map((repo) => ({
          ...repo.asRepository(),
          permissions: { pull: true, push: repo.roles.get(user) !== "triage" },
        }));
      return { total_count: repositories.length, repositories };
    },
  ],
};
