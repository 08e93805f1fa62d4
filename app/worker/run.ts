import { spendOf } from "../../proxy/meter.ts";
import type { Lease } from "../../queue/lease.ts";
import { Ledger } from "../../queue/ledger.ts";
import { until } from "../../queue/until.ts";
import { MOST_LIVE } from "../agents/conductor/family.ts";
import { effectsOf, endingOf, reportOn } from "./ending.ts";
import { LaneWatch } from "./lane-watch.ts";
import { RunBoxes } from "./run-boxes.ts";
import type { Services } from "./services.ts";
import { handOn, sessionsDoc } from "./sessions.ts";
import { work } from "./work.ts";

/** Takes a claimed run to its ending, from wherever it is. If `leaving` aborts first, hands it to another worker. */
export async function runToEnd(lease: Lease, services: Services, leaving: AbortSignal): Promise<void> {
  const { redis, runs, store, clock, log } = services;
  using _held = lease.keepAlive();
  const [ledger, sessions, watch] = await Promise.all([
    Ledger.open(redis, lease, clock),
    store.get(sessionsDoc, lease.run.request.thread),
    LaneWatch.open(lease, services),
  ]);
  using lane = watch;
  await using boxes = new RunBoxes(ledger, services);
  const over = new AbortController();

  const worked = work({ ledger, boxes, lane, sessions, services, over: over.signal }).catch(endingOf);
  const ending = await until(worked, AbortSignal.any([leaving, lease.lost])).catch(() => undefined);
  if (!ending || lease.lost.aborted) {
    // In this order: nothing more is recorded, and no abort reaches a command in the box.
    const released = lease.release();
    boxes.detach();
    over.abort(lease.lost.reason);
    log.info({ run: lease.run.id }, "A run was handed over");
    return released;
  }

  over.abort(new Error("The run is over."));
  const { run } = lease;
  const [events] = await Promise.all([ledger.events(), stopChildren(run.id, services)]);
  const report = reportOn(run, { facts: ledger, events }, ending, services);
  await runs.end(
    lease,
    report.ending,
    ...effectsOf(report, services),
    handOn(run, ending, spendOf(ledger).turns > 0, sessions),
  );
  log.info(
    { run: run.id, request: run.request.id, ending: ending.kind === "failed" ? report.ending : ending.kind },
    "A run ended",
  );
}

async function stopChildren(id: string, { runs }: Services): Promise<void> {
  const lanes = await Promise.all(
    Array.from({ length: MOST_LIVE }, (_, index) => runs.inLane(`${id}-${index}`)),
  );
  for (const { run } of lanes.flat().toReversed())
    await runs.stop(run.id, { how: "now", by: "switchboard", reason: "Its parent ended." });
}
