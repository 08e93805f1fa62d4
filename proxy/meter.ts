import { calculateCost } from "@earendil-works/pi-ai/models";
import { z } from "zod";
import type { Account } from "../queue/lease.ts";
import { fact, type Facts, type Ledger, setting } from "../queue/ledger.ts";
import type { Limit } from "../queue/records/ending.ts";
import { Tokens } from "../queue/records/event.ts";
import { noTokens, type ProviderOutcome } from "./call-provider.ts";
import type { ModelAccess } from "./model.ts";

/** What we expect of one answer. A longer one is settled at its real cost, so a cap can be passed by that much. */
const EXPECTED_OUTPUT = 4000;
const NEAR = 0.8;

const Spend = z.object({
  calls: z.number(),
  /** The calls that the agent's loop got an answer to. */
  turns: z.number(),
  tokens: Tokens,
  /** Null once a call's price was unknown. `knownDollars` goes on counting the others. */
  dollars: z.number().nullable(),
  knownDollars: z.number(),
  /** The size of the last turn's request, and how much of that the provider will have cached. */
  context: z.object({ tokens: z.number(), cached: z.number() }),
});
export type Spend = z.infer<typeof Spend>;
const spendFact = fact("spend", Spend);

const Charge = z.object({ tokens: Tokens, dollars: z.number().nullable() });
type Charge = z.infer<typeof Charge>;
/** The estimates of calls in flight. */
const reservedFact = fact("reserved", z.array(Charge));
/** The dollars of its budget that a run has given to its children. */
export const lentFact = fact("lent", z.number());
const warnedFact = fact("warned", z.array(z.string()));

export function spendOf(facts: Facts): Spend {
  return (
    facts.get(spendFact) ?? {
      calls: 0,
      turns: 0,
      tokens: noTokens(),
      dollars: 0,
      knownDollars: 0,
      context: { tokens: 0, cached: 0 },
    }
  );
}

export interface Caps {
  turns: number;
  dollars: number;
  /** Applies when the price is unknown. */
  tokens: number;
  /** Caps that the run shares with others. */
  accounts: (Account & { limit: "person" | "installation" })[];
}

/** A rough count of the tokens in JSON. An image costs far fewer than its base64 would. */
export function roughTokens(json: string): number {
  return Math.ceil(
    json.replaceAll(/"(?:data:[\w/]+;base64,)?[\w+/=]{6000,}"/g, () => " ".repeat(6000)).length / 3.5,
  );
}

const weigh = ({ input, output, cacheRead, cacheWrite }: Tokens) =>
  input + output + cacheWrite + cacheRead / 10;

/** A run's money: reserved before each call, and settled after it. */
export class Meter {
  readonly #ledger: Ledger;
  readonly #caps: () => Caps;
  readonly #onNear: (cap: "cost" | "person" | "installation") => Promise<void>;
  readonly #reserved = new Set<Charge>();
  /** The accounts' totals, as last seen. */
  #totals: number[] = [];

  constructor(
    ledger: Ledger,
    caps: () => Caps,
    onNear: (cap: "cost" | "person" | "installation") => Promise<void>,
  ) {
    this.#ledger = ledger;
    this.#caps = caps;
    this.#onNear = onNear;
  }

  /** What a call will probably cost, given its size and how much of that the provider has cached. */
  static estimate(access: ModelAccess, inputTokens: number, cachedTokens: number): Charge {
    const cacheRead = Math.min(inputTokens, cachedTokens);
    const output = Math.min(EXPECTED_OUTPUT, access.model.maxTokens);
    return chargeOf(access, { input: inputTokens - cacheRead, output, cacheRead, cacheWrite: 0 });
  }

  /** Calls that were in flight when an earlier worker died keep their estimates. */
  async recover(): Promise<void> {
    for (const charge of this.#ledger.get(reservedFact) ?? [])
      await this.#record(charge, charge, { status: 0, ms: 0, estimated: true }, false);
  }

  get context(): Spend["context"] {
    return spendOf(this.#ledger).context;
  }

  /** The cap that these calls would pass, if any. */
  limitAfter(calls: Charge[]): Limit | undefined {
    const caps = this.#caps();
    const { turns, tokens, knownDollars } = spendOf(this.#ledger);
    const sum = (measure: (call: Charge) => number) =>
      calls.reduce((total, call) => total + measure(call), 0);
    const more = sum(({ dollars }) => dollars ?? 0);
    const isUnpriced = calls.some(({ dollars }) => dollars === null);
    if (turns + calls.length > caps.turns) return "turns";
    if (isUnpriced && weigh(tokens) + sum((call) => weigh(call.tokens)) > caps.tokens) return "tokens";
    if (knownDollars + more > caps.dollars) return "cost";
    return caps.accounts.find(({ cap }, index) => (this.#totals[index] ?? 0) + more > cap)?.limit;
  }

  /** Makes the call if its estimate fits under every cap. `purpose` is set for calls that are not the loop's turns. */
  async spend(
    access: ModelAccess,
    estimate: Charge,
    { purpose, isWriteUp }: { purpose?: string; isWriteUp?: boolean },
    call: () => Promise<ProviderOutcome>,
  ): Promise<ProviderOutcome | Limit> {
    this.#totals = [];
    const own = !isWriteUp && this.limitAfter([estimate]);
    if (own) return own;
    const accounts = this.#caps().accounts.map(({ key, cap }) => ({
      key,
      cap: isWriteUp ? Number.MAX_SAFE_INTEGER : cap,
    }));
    const { fits, totals } = await this.#ledger.reserve(
      accounts,
      estimate.dollars ?? 0,
      setting(reservedFact, [...this.#reserved, estimate]),
    );
    this.#totals = totals;
    if (!fits) return this.limitAfter([estimate]) ?? "installation";

    this.#reserved.add(estimate);
    const outcome = await call().finally(() => this.#reserved.delete(estimate));
    const { status, ms, firstTokenMs, tokens } = outcome;
    const actual = tokens ? chargeOf(access, tokens) : estimate;
    this.#totals = totals.map((total) => total + (actual.dollars ?? 0));
    const isTurn = outcome.kind === "answered" && !purpose;
    await this.#record(
      estimate,
      actual,
      { status, ms, firstTokenMs, purpose, estimated: !tokens || undefined },
      isTurn,
    );
    await this.#warn();
    return outcome;
  }

  #record(
    estimate: Charge,
    actual: Charge,
    call: { status: number; ms: number; firstTokenMs?: number; purpose?: string; estimated?: boolean },
    isTurn: boolean,
  ) {
    const total = spendOf(this.#ledger);
    total.calls += 1;
    total.knownDollars += actual.dollars ?? 0;
    if (isTurn) {
      const size = estimate.tokens.input + estimate.tokens.cacheRead;
      total.turns += 1;
      total.context = {
        tokens: size,
        cached: actual.tokens.cacheRead + actual.tokens.cacheWrite > 0 ? size : 0,
      };
    }
    total.dollars = actual.dollars === null || total.dollars === null ? null : total.dollars + actual.dollars;
    for (const kind of Tokens.keyof().options) total.tokens[kind] += actual.tokens[kind];
    const correction = ((actual.dollars ?? 0) - (estimate.dollars ?? 0)).toFixed(9);
    return this.#ledger.write(
      { event: { kind: "model-call", ...call, ...actual } },
      setting(spendFact, total),
      setting(reservedFact, [...this.#reserved]),
      { effects: { commands: this.#caps().accounts.map(({ key }) => ["INCRBYFLOAT", key, correction]) } },
    );
  }

  /** A shared cap is told of by the run that takes it past the mark. */
  async #warn(): Promise<void> {
    const { dollars, accounts } = this.#caps();
    const spent = spendOf(this.#ledger).knownDollars;
    const gauges = [
      { limit: "cost" as const, cap: dollars, total: spent },
      ...accounts.map((account, index) => ({ ...account, total: this.#totals[index] ?? 0 })),
    ];
    for (const { limit, cap, total } of gauges) {
      const warned = this.#ledger.get(warnedFact) ?? [];
      if (total < NEAR * cap || total - spent >= NEAR * cap || warned.includes(limit)) continue;
      await Promise.all([this.#ledger.set(warnedFact, [...warned, limit]), this.#onNear(limit)]);
    }
  }
}

function chargeOf({ model, priced }: ModelAccess, tokens: Tokens): Charge {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  return { tokens, dollars: priced ? calculateCost(model, { ...tokens, totalTokens: 0, cost }).total : null };
}
