import type { Redis } from "ioredis";
import pLimit from "p-limit";
import { liveWorkers } from "../../queue/heartbeats.ts";
import { type Dimension, type Filter, fullName, History, lastDays, matches } from "../../queue/history.ts";
import { Outbox } from "../../queue/outbox.ts";
import type { Repo } from "../../queue/records/thread.ts";
import { Runs } from "../../queue/runs.ts";
import { readTally } from "../agents/review/state.ts";
import { type AccessOptions, maySee } from "./access.ts";
import { PAGE_SIZE, type RunsView } from "./pages/runs.ts";
import type { Viewer } from "./sessions.ts";

/** GitHub allows 100 requests at once, and runs need some. */
const checking = pLimit(16);

export interface OverviewQuery {
  viewer: Viewer;
  filter: Filter;
  after: string | undefined;
  days: number;
  now: number;
}

/** Gathers `/runs`, from the repositories that the viewer may see and no others. */
export async function overview(redis: Redis, query: OverviewQuery, access: AccessOptions): Promise<RunsView> {
  const { viewer, filter } = query;
  const history = new History(redis);
  const runs = new Runs(redis);
  const repos = await visible(await history.repos(), viewer, access);
  const days = lastDays(query.days, query.now);
  const [rows, spend, findings, depth, isPaused, fleet] = await Promise.all([
    history.list(repos, filter, PAGE_SIZE + 1, query.after),
    history.spend(repos, days),
    findingsIn(
      redis,
      repos.filter((repo) => matches({ repo: fullName(repo) }, filter)),
    ),
    runs.depth(),
    runs.isPaused(),
    viewer.person ? undefined : fleetOf(redis),
  ]);
  const seen = (name: Dimension) => [...new Set([...rows, ...spend].map((one) => one[name]))].toSorted();
  return {
    viewer,
    filter,
    rows,
    days,
    spend: spend.filter((line) => matches(line, filter)),
    choices: {
      repo: repos.map(fullName).toSorted(),
      person: seen("person"),
      preset: seen("preset"),
      model: seen("model"),
    },
    findings,
    queue: { ...depth, isPaused },
    fleet,
  };
}

async function visible(repos: Repo[], viewer: Viewer, access: AccessOptions): Promise<Repo[]> {
  const theirs = new Set(viewer.repoIds);
  const candidates = repos.filter(({ id }) => !viewer.person || theirs.has(id));
  const may = await checking.map(candidates, (repo) => maySee(viewer, repo, access));
  return candidates.filter((_, index) => may[index]);
}

async function findingsIn(redis: Redis, repos: Repo[]): Promise<RunsView["findings"]> {
  const tallies = await Promise.all(repos.map((repo) => readTally(redis, repo.id)));
  const total = (name: keyof RunsView["findings"]) => tallies.reduce((sum, tally) => sum + tally[name], 0);
  return { raised: total("raised"), fixed: total("fixed"), dismissed: total("dismissed") };
}

async function fleetOf(redis: Redis): Promise<RunsView["fleet"]> {
  const [workers, undeliverable] = await Promise.all([liveWorkers(redis), new Outbox(redis).undeliverable()]);
  return { workers, undeliverable: undeliverable.length };
}
