import { type Clock, MINUTE, SECOND, sleep } from "../queue/clock.ts";
import type { Ending, Limit } from "../queue/records/ending.ts";
import { callProvider, type ModelRequest } from "./call-provider.ts";
import { classify, failureInWords, type FailureKind } from "./classify.ts";
import { type DoorReply, errorReply, jsonReply } from "./door.ts";
import { Meter, roughTokens } from "./meter.ts";
import type { ModelAccess } from "./model.ts";
import type { Secrets } from "./secrets.ts";

const BLAME: Partial<Record<FailureKind, "request" | "session">> = { policy: "request", invalid: "session" };

export interface CallOptions {
  /** Money was held back for it, so it goes ahead even if the turn before it cost more than we expected. */
  isWriteUp?: boolean;
  /** Set for a call that is not one of the loop's turns. */
  purpose?: string;
  tries: number;
  /** No try starts after this time. */
  deadline: number;
}

/** `ending` is how the run ends if it cannot go on without this call. */
export type Answer = DoorReply & { ending?: Ending };

/** Every call to one model goes through here, so the caps hold whatever pi does, and pi never has to try again. */
export class ModelGateway {
  readonly access: ModelAccess;
  readonly #meter: Meter;
  readonly #secrets: Secrets;
  readonly #clock: Clock;

  constructor(access: ModelAccess, meter: Meter, secrets: Secrets, clock: Clock) {
    this.access = access;
    this.#meter = meter;
    this.#secrets = secrets;
    this.#clock = clock;
  }

  /** The cap that leaves no room for both the next turn, which adds `newTokens`, and a write-up after it. */
  limitInSight(newTokens: number): Limit | undefined {
    const { tokens, cached } = this.#meter.context;
    // By the write-up the provider's cache may have run out.
    const calls = [cached, 0].map((hit) => Meter.estimate(this.access, tokens + newTokens, hit));
    return this.#meter.limitAfter(calls);
  }

  async call(
    request: ModelRequest & { text: string },
    { purpose, isWriteUp, tries, deadline }: CallOptions,
  ): Promise<Answer> {
    const size = roughTokens(request.text);
    for (let tried = 1; ; tried++) {
      const estimate = Meter.estimate(this.access, size, purpose ? 0 : this.#meter.context.cached);
      const outcome = await this.#meter.spend(this.access, estimate, { purpose, isWriteUp }, () =>
        callProvider(this.access, request, this.#clock),
      );
      if (typeof outcome === "string") {
        return {
          ...errorReply(403, "The run's budget is spent."),
          ending: { kind: "limit", limit: outcome, text: "" },
        };
      }
      if (outcome.kind === "answered") {
        return { status: 200, contentType: "text/event-stream", body: outcome.events };
      }

      request.signal.throwIfAborted();
      const kind = classify(outcome);
      const waitMs =
        outcome.retryAfterMs ?? Math.min(MINUTE, (SECOND / 4) * 2 ** tried) * (0.75 + Math.random() / 2);
      if (kind !== "transient" || tried >= tries || this.#clock.now() + waitMs > deadline) {
        // Providers quote the key in some of their errors.
        const reason = this.#secrets.redact(failureInWords(outcome));
        const error = this.#secrets.redactAll(outcome.error);
        const reply = jsonReply(outcome.status >= 400 ? outcome.status : 400, { type: "error", error });
        return { ...reply, ending: { kind: "failed", reason, blame: BLAME[kind] } };
      }
      await sleep(this.#clock, waitMs, request.signal);
    }
  }
}
