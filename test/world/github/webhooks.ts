import { createHmac, randomUUID } from "node:crypto";

export const WEBHOOK_SECRET = "a-webhook-secret-for-tests";

export function signedHeaders(event, body, guid: string = randomUUID()) {
  return {
    "content-type": "application/json",
    "x-github-event": event,
    "x-github-delivery": guid,
    "x-hub-signature-256": `sha256=${createHmac("sha256", WEBHOOK_SECRET).update(body).digest("hex")}`,
  };
}

/** Sends the events that the app subscribes to, signed, one at a time. Like GitHub, it never tries again by itself. */
export class Webhooks {
  /** The base URL of the app. */
  target;
  /** `{ id, guid, event, body, status }` of each try, where status 0 is no answer. */
  deliveries = [];
  pending = 0;
  #events;
  #line = Promise.resolve();

  #now;

  constructor(events, now) {
    this.#now = now;
    this.#events = events;
  }

  send(event, payload) {
    if (this.#events.includes(event))
      void this.deliver({ guid: randomUUID(), event, body: JSON.stringify(payload) });
  }

  deliver({ guid, event, body }, target?) {
    this.pending += 1;
    return (this.#line = this.#line.then(async () => {
      const request = {
        method: "POST",
        headers: signedHeaders(event, body, guid),
        body,
        signal: AbortSignal.timeout(10_000),
      };
      const response = await fetch(`${target ?? this.target}/api/github/webhooks`, request).catch(
        () => undefined,
      );
      await response?.text();
      this.deliveries.push({
        id: this.deliveries.length + 1,
        guid,
        at: this.#now(),
        event,
        body,
        status: response?.status ?? 0,
      });
      this.pending -= 1;
    }));
  }

  /** Resolves once all that was sent so far has been answered. */
  sent() {
    return this.#line;
  }
}
