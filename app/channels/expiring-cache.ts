import type { Clock } from "../../queue/clock.ts";

/** Answers that hold for a fixed time. Callers that ask at once share one look-up, and a failure is not kept. */
export class ExpiringCache<Value> {
  readonly #entries = new Map<string, { value: Promise<Value>; until: number }>();
  readonly #clock: Clock;
  readonly #keepMs: number;

  constructor(clock: Clock, keepMs: number) {
    this.#clock = clock;
    this.#keepMs = keepMs;
  }

  get(key: string, lookUp: () => Promise<Value>): Promise<Value> {
    const now = this.#clock.now();
    // A map iterates in the order of insertion, which here is the order of expiry.
    for (const [old, { until }] of this.#entries) {
      if (until > now) break;
      this.#entries.delete(old);
    }
    const known = this.#entries.get(key);
    if (known) return known.value;

    const value = lookUp();
    this.#entries.set(key, { value, until: now + this.#keepMs });
    value.catch(() => this.#entries.get(key)?.value === value && this.forget(key));
    return value;
  }

  forget(key: string): void {
    this.#entries.delete(key);
  }
}
