import { Hono } from "hono";
import type { Redis } from "ioredis";
import type { Clock } from "../../queue/clock.ts";
import { DIMENSIONS } from "../../queue/history.ts";
import { renderMetrics } from "../../queue/metrics.ts";
import type { Repo } from "../../queue/records/thread.ts";
import { Runs } from "../../queue/runs.ts";
import { type AccessOptions, operatorOnly, requireViewer, type SignedIn, signInRoutes } from "./access.ts";
import { readGauges } from "./gauges.ts";
import { overview } from "./overview.ts";
import { runsPage } from "./pages/runs.ts";
import { runRoutes } from "./run-routes.ts";
import { createSite } from "./site.ts";

const CHART_DAYS = 30;

export interface DashboardOptions extends AccessOptions {
  redis: Redis;
  clock: Clock;
  keepDays: number;
  /** Of the rate limit of the installation that the repository is in. */
  requestsLeft(this: void, repo: Repo): Promise<number>;
}

/** The pages and `/metrics`. Whatever is added after `requireViewer` is private. */
export function createDashboard(options: DashboardOptions): Hono {
  const { redis, clock, log } = options;
  const days = Math.min(CHART_DAYS, Math.ceil(options.keepDays));
  const guarded = new Hono<SignedIn>()
    .use(requireViewer(options))
    .get("/", (c) => c.redirect("/runs"))
    .get("/runs", async (c) => {
      const query = c.req.query();
      const filter = Object.fromEntries(
        [...DIMENSIONS, "state"].flatMap((name) => (query[name] ? [[name, query[name]]] : [])),
      );
      const asked = { viewer: c.var.viewer, filter, after: query.after, days, now: clock.now() };
      return c.html(runsPage(await overview(redis, asked, options)));
    })
    .on("POST", ["/runs/pause", "/runs/resume"], operatorOnly, async (c) => {
      await new Runs(redis).setPaused(c.req.path === "/runs/pause");
      return c.redirect("/runs", 303);
    })
    .route("/runs/:id{[0-9a-f]{16}}", runRoutes(redis, options))
    .get("/metrics", operatorOnly, async (c) =>
      c.body(await renderMetrics(redis, await readGauges(redis, options.requestsLeft)), 200, {
        "content-type": "text/plain; version=0.0.4; charset=utf-8",
      }),
    );
  return createSite(log)
    .all("/setup/*", (c) => c.text("Set-up is finished. The runs are at /runs.\n", 410))
    .route("/", signInRoutes(options))
    .route("/", guarded);
}
