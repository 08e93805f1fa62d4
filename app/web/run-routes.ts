import { fileTypeFromBuffer } from "file-type";
import { type Context, Hono } from "hono";
import { streamSSE } from "hono/streaming";
import type { Redis } from "ioredis";
import { History } from "../../queue/history.ts";
import { readBlob, readRun, type RunRecord } from "../../queue/ledger.ts";
import { Runs } from "../../queue/runs.ts";
import { childrenFact } from "../agents/conductor/child.ts";
import { attachmentBlob, attachmentsFact } from "../agents/reach/attachments.ts";
import { otherReposFact } from "../agents/reach/other-repos.ts";
import { type AccessOptions, maySee, type SignedIn } from "./access.ts";
import { followRun } from "./follow-run.ts";
import { nameOf } from "./pages/layout.ts";
import { runPage, runParts, type RunView, stepPage, versionOf } from "./pages/run.ts";
import type { Viewer } from "./sessions.ts";
import { stepsOf } from "./transcript.ts";

type OfRun = SignedIn & { Variables: { record: RunRecord } };
const SHOWN_INLINE = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** Everything under `/runs/<id>`. A run that the viewer may not see looks like one that does not exist. */
export function runRoutes(redis: Redis, access: AccessOptions): Hono<OfRun> {
  const runs = new Runs(redis);
  const history = new History(redis);

  /** A transcript also holds what the run read in other repositories. */
  async function mayRead(viewer: Viewer, record: RunRecord): Promise<boolean> {
    const { repo } = record.run.request.thread;
    // It may have been renamed since, or the app installed anew.
    const current = (await history.repo(repo.id)) ?? repo;
    const answers = await Promise.all([
      maySee(viewer, current, access),
      ...(record.get(otherReposFact) ?? []).map((other) => maySee(viewer, other, access, "read")),
    ]);
    return answers.every(Boolean);
  }

  async function viewOf(c: Context<OfRun>, record = c.var.record): Promise<RunView> {
    const { run } = record;
    const repoId = run.request.thread.repo.id;
    const childIds = (record.get(childrenFact) ?? []).flatMap(({ id, to }) => (to ? [] : [id]));
    const [[parent], children, lane] = await Promise.all([
      history.rows(repoId, run.parent ? [run.parent] : []),
      history.rows(repoId, childIds),
      runs.inLane(run.lane),
    ]);
    const isStopping = lane.some((one) => one.run.id === run.id && one.stop);
    return { record, viewer: c.var.viewer, parent, children, isStopping };
  }

  function streamChanges(c: Context<OfRun>): Response {
    const { record, viewer } = c.var;
    const [lines = 0, events = 0] = (c.req.query("seen") ?? "").split("-").map(Number);
    const seen = {
      ...record,
      ending: undefined,
      session: record.session.slice(0, lines),
      events: record.events.slice(0, events),
    };
    c.header("x-accel-buffering", "no");
    return streamSSE(c, async (stream) => {
      const gone = new AbortController();
      stream.onAbort(() => gone.abort());
      let shown = runParts(await viewOf(c, seen)).steps;
      for await (const now of followRun(redis, record.run.id, gone.signal)) {
        const stillMay = (await access.sessions.viewerOf(c)) && (await mayRead(viewer, now));
        if (!stillMay) return;
        const { head, steps } = runParts(await viewOf(c, now));
        const changed = [...steps.entries()].filter(([index, step]) => step !== shown[index]);
        const data = JSON.stringify({ head, steps: changed, hasEnded: now.ending !== undefined });
        await stream.writeSSE({ id: versionOf(now), data });
        shown = steps;
      }
    });
  }

  return new Hono<OfRun>()
    .use(async (c, next) => {
      const record = await readRun(redis, c.req.param("id") ?? "");
      if (!record || !(await mayRead(c.var.viewer, record))) return c.notFound();
      c.set("record", record);
      return next();
    })
    .get("/", async (c) => c.html(runPage(await viewOf(c))))
    .get("/events", streamChanges)
    .get("/steps/:index", (c) => {
      const step = stepsOf(c.var.record)[Number(c.req.param("index"))];
      return step ? c.html(stepPage(c.var.record, step, c.var.viewer)) : c.notFound();
    })
    .get("/session.jsonl", (c) => {
      const { run, session } = c.var.record;
      return c.text(session.map((line) => `${line}\n`).join(""), 200, {
        "content-disposition": `attachment; filename="${run.id}.jsonl"`,
      });
    })
    .get("/files/:index", async (c) => {
      const index = Number(c.req.param("index"));
      const file = c.var.record.get(attachmentsFact)?.[index];
      const bytes = file && (await readBlob(redis, c.var.record.run.id, attachmentBlob(index)));
      if (!bytes) return c.notFound();
      const type = (await fileTypeFromBuffer(bytes))?.mime;
      const isDownload = type !== undefined && !SHOWN_INLINE.includes(type);
      return c.body(new Uint8Array(bytes), 200, {
        "content-type": isDownload ? "application/octet-stream" : (type ?? "text/plain; charset=utf-8"),
        "content-disposition": `${isDownload ? "attachment" : "inline"}; filename="${file.name.replaceAll(/[^\w.-]/g, "_")}"`,
        "content-security-policy": "default-src 'none'; sandbox",
      });
    })
    .post("/stop", async (c) => {
      const { id } = c.var.record.run;
      await runs.stop(id, {
        how: c.req.query("now") === undefined ? "write-up" : "now",
        by: nameOf(c.var.viewer),
      });
      return c.redirect(`/runs/${id}`, 303);
    });
}
