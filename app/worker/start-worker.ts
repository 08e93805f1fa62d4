import { tidyHistory } from "../../queue/archive.ts";
import { SECOND } from "../../queue/clock.ts";
import { keepHeartbeat } from "../../queue/heartbeats.ts";
import { repeat } from "../../queue/repeat.ts";
import { consumeRequests } from "../../queue/requests.ts";
import { admit } from "../admission/admit.ts";
import { Publisher } from "./publisher.ts";
import type { Services } from "./services.ts";
import { fillSlots } from "./slots.ts";

/** Admits requests, runs what it has slots for, and publishes, until disposed. */
export function startWorker(services: Services): AsyncDisposable {
  const { redis, host, config, boxes, clock, log } = services;
  const parts = new AsyncDisposableStack();
  parts.use(new Publisher(services));
  const retryAfter = (error: unknown) => services.channel.retryAfter?.(error);
  parts.use(
    consumeRequests(redis, log, (request, isLastTry) => admit(request, isLastTry, services), retryAfter),
  );
  // After the others, so that it is disposed before them, and runs are handed over at once.
  const slots = parts.use(fillSlots(services));
  parts.use(
    keepHeartbeat(redis, () => ({
      host,
      backend: boxes.sandbox.name,
      slots: config.sandbox.concurrency,
      busy: slots.busy(),
    })),
  );
  const tidy = () => tidyHistory(redis, config.history, clock.now());
  parts.use(repeat(5 * SECOND, tidy, (error) => log.warn({ err: error }, "Cannot tidy the history")));
  return parts;
}
