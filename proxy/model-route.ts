import type { Clock } from "../queue/clock.ts";
import type { Ledger } from "../queue/ledger.ts";
import type { Ending } from "../queue/records/ending.ts";
import { callProvider } from "./call-provider.ts";
import { errorReply, type Route } from "./door.ts";
import { meter, spendOf } from "./meter.ts";
import type { ModelAccess } from "./model.ts";
import type { Secrets } from "./secrets.ts";

export interface ModelRouteOptions {
  access: ModelAccess;
  caps: { turns: number; dollars: number };
  ledger: Ledger;
  secrets: Secrets;
  clock: Clock;
  /** Hears after each call how the run ends if pi cannot go on from it: undefined after a good one. */
  onOutcome: (ending: Ending | undefined) => void;
}

/** The door's route for model calls. The caps are kept here, so they hold whatever pi does. */
export function modelRoute({ access, caps, ledger, secrets, clock, onOutcome }: ModelRouteOptions): Route {
  return async (request) => {
    const spend = spendOf(ledger);
    const limit = spend.calls >= caps.turns ? "turns" : (spend.dollars ?? 0) >= caps.dollars && "cost";
    if (limit) {
      onOutcome({ kind: "limit", limit, text: "" });
      return errorReply(403, "The run's budget is spent.");
    }

    await ledger.lease.renew();
    const started = clock.now();
    const call = await callProvider(access, request);
    await meter(ledger, access, call, clock.now() - started);
    if (call.kind === "answered") {
      onOutcome(undefined);
      return { status: 200, contentType: "text/event-stream", body: call.events };
    }

    // Providers quote the key in some of their errors.
    const message = secrets.redact(call.message);
    const how =
      call.status >= 400 ? `answered ${call.status}` : call.status ? "broke off" : "was unreachable";
    onOutcome({ kind: "failed", reason: `The model provider ${how}: ${message}` });
    return errorReply(call.status >= 400 ? call.status : 502, message);
  };
}
