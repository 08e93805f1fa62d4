import { SECOND } from "../../queue/clock.ts";
import type { Lease } from "../../queue/lease.ts";
import { Slot } from "../../queue/records/run.ts";
import { repeat } from "../../queue/repeat.ts";
import { runToEnd } from "./run.ts";
import type { Services } from "./services.ts";

/** The kinds of run that a worker can take on top of those that it has. */
export function freeSlots(taken: Slot[], concurrency: number): Slot[] {
  const count = (slot: Slot) => taken.filter((one) => one === slot).length;
  const hasRoom = count("short") + count("long") < concurrency;
  const isFree = {
    none: true,
    parent: count("parent") < concurrency,
    short: hasRoom,
    long: hasRoom && count("long") < Math.max(1, concurrency - 1),
  };
  return Slot.options.filter((slot) => isFree[slot]);
}

export interface Slots extends AsyncDisposable {
  /** How many runs the worker is driving. */
  busy(): number;
}

/** Claims and drives runs until disposed, and then hands those that are live over to other workers. */
export function fillSlots(services: Services): Slots {
  const { runs, signals, config, host, leaseMs, log } = services;
  const leaving = new AbortController();
  const live = new Map<string, { slot: Slot; done: Promise<void> }>();
  let claimed: Promise<unknown> = Promise.resolve();

  const start = (lease: Lease) => {
    const { id, slot } = lease.run;
    const done = runToEnd(lease, services, leaving.signal)
      .catch((error: unknown) => log.error({ err: error, run: id }, "A run was dropped"))
      .finally(() => {
        live.delete(id);
        claiming.nudge();
      });
    live.set(id, { slot, done });
  };
  const claimAll = async () => {
    while (!leaving.signal.aborted) {
      const slots = freeSlots(
        Array.from(live.values(), ({ slot }) => slot),
        config.sandbox.concurrency,
      );
      const lease = await runs.claim({ host, slots, own: live.keys(), leaseMs });
      if (!lease) return;
      start(lease);
    }
  };
  const claiming = repeat(
    SECOND / 2,
    () => (claimed = claimAll()),
    (error) => log.warn({ err: error }, "Cannot claim a run"),
  );
  const listening = signals.on("ready", claiming.nudge);

  return {
    busy: () => live.size,
    async [Symbol.asyncDispose]() {
      listening[Symbol.dispose]();
      claiming[Symbol.dispose]();
      leaving.abort(new Error("The worker is shutting down."));
      await Promise.allSettled([claimed]);
      await Promise.all(Array.from(live.values(), ({ done }) => done));
    },
  };
}
