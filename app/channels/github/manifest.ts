import { readFileSync } from "node:fs";
import type { Logger } from "pino";
import { parse } from "yaml";
import { z } from "zod";
import { createOctokit } from "./api.ts";
import { webUrlOf } from "./urls.ts";

export const WEBHOOK_PATH = "/api/github/webhooks";

/** `app.yml`. */
export const manifest = z
  .looseObject({
    name: z.string(),
    default_permissions: z.record(z.string(), z.string()),
    default_events: z.array(z.string()),
  })
  .parse(parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8")));

/** What `app.yml` asks for and an app or an installation lacks. */
export function lacking(has: { permissions: object; events: string[] }): string[] {
  const held = new Map<string, unknown>(Object.entries(has.permissions));
  return [
    ...Object.entries(manifest.default_permissions)
      .filter(([name, level]) => held.get(name) !== level && held.get(name) !== "write")
      .map(([name, level]) => `the permission ${name}: ${level}`),
    ...manifest.default_events
      .filter((event) => !has.events.includes(event))
      .map((event) => `the event ${event}`),
  ];
}

/** The page on GitHub that takes a manifest. */
export function creationUrl(apiUrl: string, organisation: string, state: string): string {
  const owner = organisation && `/organizations/${encodeURIComponent(organisation)}`;
  return `${webUrlOf(apiUrl)}${owner}/settings/apps/new?state=${state}`;
}

const Created = z.object({
  id: z.number(),
  html_url: z.url(),
  pem: z.string(),
  webhook_secret: z.string(),
  client_id: z.string(),
  client_secret: z.string(),
});
export type CreatedApp = z.infer<typeof Created>;

/** Trades the code that GitHub sent back for the new app's credentials. That works once. */
export async function claimApp(apiUrl: string, code: string, log: Logger): Promise<CreatedApp> {
  return Created.parse((await createOctokit(apiUrl, log).apps.createFromManifest({ code })).data);
}
