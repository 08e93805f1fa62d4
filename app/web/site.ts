import { readFileSync } from "node:fs";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { compress } from "hono/compress";
import { etag } from "hono/etag";
import { html } from "hono/html";
import { HTTPException } from "hono/http-exception";
import { getMimeType } from "hono/utils/mime";
import type { Logger } from "pino";
import { card } from "./pages/layout.ts";

const ASSETS = ["base.css", "runs.css", "live.js", "icon.svg"];

/** What every page shares: headers, assets and error pages. Forms may post to us and to `formOrigins`. */
export function createSite(log: Logger, formOrigins: string[] = []): Hono {
  const headers = {
    "content-security-policy": `default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action ${["'self'", ...formOrigins].join(" ")}; base-uri 'none'; frame-ancestors 'none'`,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
  };
  const site = new Hono();
  site.use(bodyLimit({ maxSize: 2 ** 16 }), compress(), async (c, next) => {
    await next();
    for (const [name, value] of Object.entries(headers)) if (!c.res.headers.has(name)) c.header(name, value);
  });
  for (const name of ASSETS) {
    const text = readFileSync(new URL(`assets/${name}`, import.meta.url), "utf8");
    const own = { "content-type": getMimeType(name) ?? "", "cache-control": "no-cache" };
    site.get(`/assets/${name}`, etag(), (c) => c.body(text, 200, own));
  }
  site.notFound((c) =>
    c.html(
      card(
        "Not found",
        undefined,
        html`<p>There is no such page, its run has expired, or you cannot write to its repository.</p>`,
      ),
      404,
    ),
  );
  site.onError((error, c) => {
    if (error instanceof HTTPException) return error.getResponse();
    log.error({ err: error, path: c.req.path }, "A page failed");
    return c.html(
      card("Something went wrong", undefined, html`<p>Try again. The server's log has the cause.</p>`),
      500,
    );
  });
  return site;
}
