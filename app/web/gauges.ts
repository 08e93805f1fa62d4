import type { Redis } from "ioredis";
import { SECOND } from "../../queue/clock.ts";
import { liveWorkers } from "../../queue/heartbeats.ts";
import { History } from "../../queue/history.ts";
import { gauge, type Sample } from "../../queue/metrics.ts";
import { Outbox } from "../../queue/outbox.ts";
import type { Repo } from "../../queue/records/thread.ts";
import { Runs } from "../../queue/runs.ts";
import { until } from "../../queue/until.ts";

/** The metrics that are read when asked for. */
export async function readGauges(
  redis: Redis,
  requestsLeft: (repo: Repo) => Promise<number>,
): Promise<Sample[]> {
  const runs = new Runs(redis);
  const outbox = new Outbox(redis);
  const [depth, isPaused, workers, backlog, undeliverable, repos] = await Promise.all([
    runs.depth(),
    runs.isPaused(),
    liveWorkers(redis),
    outbox.backlog(),
    outbox.undeliverable(),
    new History(redis).repos(),
  ]);
  const oneOfEachOwner = new Map(repos.toReversed().map((repo) => [repo.owner, repo]));
  // GitHub being down is when the other figures matter most.
  const limits = await Promise.allSettled(
    Array.from(oneOfEachOwner, async ([owner, repo]) =>
      gauge("github_rate_limit_remaining", await until(requestsLeft(repo), AbortSignal.timeout(2 * SECOND)), {
        owner,
      }),
    ),
  );
  return [
    ...Object.entries(depth).map(([state, count]) => gauge("runs", count, { state })),
    gauge("paused", Number(isPaused)),
    gauge("workers", workers.length),
    gauge(
      "slots",
      workers.reduce((sum, { slots }) => sum + slots, 0),
    ),
    gauge("outbox_posts", backlog.posts),
    gauge("outbox_lag_seconds", backlog.oldestMs / SECOND),
    gauge("undeliverable_posts", undeliverable.length),
    ...limits.flatMap((limit) => (limit.status === "fulfilled" ? [limit.value] : [])),
  ];
}
