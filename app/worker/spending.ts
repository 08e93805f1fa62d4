import { askOnce } from "../../proxy/ask-once.ts";
import { type Caps, lentFact, Meter } from "../../proxy/meter.ts";
import { ModelGateway } from "../../proxy/model-gateway.ts";
import { keys } from "../../queue/keys.ts";
import type { Ledger } from "../../queue/ledger.ts";
import type { RunContext } from "../agents/preset.ts";
import { TURNS_PER_MINUTE } from "../agents/presets.ts";
import { repoConfigOf } from "./ending.ts";
import type { Services } from "./services.ts";

export interface Spending {
  gateway: ModelGateway;
  ask: RunContext["ask"];
}

/** A run's ways to call a model, all on one meter. A run is charged to the day and month in which it began. */
export async function openSpending(ledger: Ledger, startedAt: number, services: Services): Promise<Spending> {
  const { config, models, observers, secrets, clock } = services;
  const day = new Date(startedAt).toISOString().slice(0, 10);
  const caps = (): Caps => {
    const { budget, request, automatic } = ledger.lease.run;
    const person = {
      limit: "person",
      key: keys.spent(`person:${request.sender.id}:${day}`),
      cap: config.budget.personPerDay,
    } as const;
    const month = keys.spent(`installation:${request.thread.repo.installationId}:${day.slice(0, 7)}`);
    const dollars = budget.dollars - (ledger.get(lentFact) ?? 0);
    return {
      turns: Math.ceil(budget.minutes * TURNS_PER_MINUTE),
      dollars,
      // A smaller budget in dollars is as much smaller in tokens.
      tokens: (config.budget.tokens * dollars) / config.budget.run,
      accounts: [
        ...(automatic ? [] : [person]),
        { limit: "installation", key: month, cap: config.budget.installationPerMonth },
      ],
    };
  };
  const meter = new Meter(ledger, caps, (cap) => {
    const event = { run: ledger.lease.run, config, repoConfig: repoConfigOf(ledger.lease.run), cap };
    return ledger.write(...observers.map((observer) => ({ effects: observer.nearCap?.(event) ?? {} })));
  });
  await meter.recover();

  const gatewayTo = (model: string) => {
    const access = models.get(model);
    if (!access) throw new Error(`This worker has no key for ${model}.`);
    return new ModelGateway(access, meter, secrets, clock);
  };
  const { model } = ledger.lease.run;
  return {
    gateway: gatewayTo(model),
    ask: (question, signal) =>
      askOnce(
        gatewayTo(config.routerModel ?? model),
        { ...question, prompt: secrets.redact(question.prompt) },
        signal,
      ),
  };
}
