import { calculateCost } from "@earendil-works/pi-ai/models";
import { z } from "zod";
import { fact, type Facts, type Ledger, setting } from "../queue/ledger.ts";
import { Tokens } from "../queue/records/event.ts";
import type { ProviderOutcome } from "./call-provider.ts";
import type { ModelAccess } from "./model.ts";

/** `dollars` is null when the model's price is unknown. */
const Spend = z.object({ calls: z.number(), tokens: Tokens, dollars: z.number().nullable() });
export type Spend = z.infer<typeof Spend>;
const spendFact = fact("spend", Spend);

export function spendOf(facts: Facts): Spend {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return facts.get(spendFact) ?? { calls: 0, tokens, dollars: 0 };
}

/** Records one model call and adds it to the run's total. */
export function meter(ledger: Ledger, access: ModelAccess, call: ProviderOutcome, ms: number): Promise<void> {
  const { status, tokens } = call;
  const dollars = access.priced ? priceOf(access, tokens) : null;
  const total = spendOf(ledger);
  total.calls += 1;
  total.dollars = dollars === null || total.dollars === null ? null : total.dollars + dollars;
  for (const kind of Tokens.keyof().options) total.tokens[kind] += tokens[kind];
  return ledger.write(
    { event: { kind: "model-call", status, tokens, dollars, ms } },
    setting(spendFact, total),
  );
}

function priceOf({ model }: ModelAccess, tokens: Tokens): number {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
  return calculateCost(model, { ...tokens, totalTokens: 0, cost }).total;
}
