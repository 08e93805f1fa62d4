import { SECOND } from "../../queue/clock.ts";
import type { Lease } from "../../queue/lease.ts";
import { Outbox } from "../../queue/outbox.ts";
import { threadKey } from "../../queue/records/thread.ts";
import { repeat } from "../../queue/repeat.ts";
import { consumeRequests } from "../../queue/requests.ts";
import { WakeUps } from "../../queue/wake-ups.ts";
import { admit } from "../admission/admit.ts";
import { Publisher } from "./publisher.ts";
import { runToEnd } from "./run.ts";
import type { Services } from "./services.ts";

/** Admits requests, runs what it has slots for, and publishes, until disposed. */
export function startWorker(services: Services): AsyncDisposable {
  const { redis, runs, channel, log } = services;
  const parts = new AsyncDisposableStack();
  const publisher = parts.use(new Publisher(new Outbox(redis), channel, log));
  runs.on("post", (thread) => publisher.serve(threadKey(thread)));
  parts.use(
    repeat(
      SECOND,
      () => runs.sweep(),
      (error) => log.warn({ err: error }, "The sweep failed"),
    ),
  );
  parts.use(fillSlots(services));
  parts.use(consumeRequests(redis, log, (request, isLastTry) => admit(request, isLastTry, services)));
  return parts;
}

function fillSlots(services: Services): AsyncDisposable {
  const { redis, runs, config, leaseMs, log } = services;
  const wakeUps = new WakeUps(redis);
  const stop = new AbortController();
  const live = new Set<Promise<void>>();

  const start = (lease: Lease) => {
    const running = runToEnd(lease, services, stop.signal)
      .catch((error: unknown) => log.error({ err: error, run: lease.run.id }, "A run was dropped"))
      .finally(() => live.delete(running));
    live.add(running);
  };
  const takeOne = async () => {
    while (live.size >= config.sandbox.concurrency) await Promise.race(live);
    await wakeUps.take(async (id) => {
      const lease = !stop.signal.aborted && (await runs.claim(id, leaseMs));
      if (lease) start(lease);
    });
  };
  const taking = repeat(0, takeOne, (error) => log.warn({ err: error }, "Cannot take a run"));

  return {
    async [Symbol.asyncDispose]() {
      taking[Symbol.dispose]();
      stop.abort(new Error("Switchboard was shut down. Please ask again."));
      await wakeUps[Symbol.asyncDispose]();
      await Promise.all(live);
    },
  };
}
