import { spendOf } from "../../proxy/meter.ts";
import { fullName, type Row, rowCommands, spendCommands, type State } from "../../queue/history.ts";
import { count, observe } from "../../queue/metrics.ts";
import type { Run } from "../../queue/records/run.ts";
import type { Command } from "../../queue/script.ts";
import type { Observer } from "../agents/observer.ts";
import type { Report } from "../agents/preset.ts";

/** Feeds the list of runs, the spending charts and the metrics. */
export const keepHistory: Observer = {
  admitted: ({ run, config }) => ({
    commands: rowCommands(rowOf(run, "waiting"), run.request.thread.repo, config.history.days),
  }),
  began: ({ run, config, now }) => ({
    commands: [
      ...rowCommands(rowOf(run, "running"), run.request.thread.repo, config.history.days),
      ...observe("queue_wait_seconds", now - run.admittedAt),
    ],
  }),
  ended(report) {
    const { run, ending, facts, ms, now, config } = report;
    const row = { ...rowOf(run, ending.kind), ms, dollars: spendOf(facts).dollars };
    return {
      commands: [
        ...rowCommands(row, run.request.thread.repo, config.history.days),
        ...(ending.kind === "steered" ? [] : spendCommands(row, now, config.history.days)),
        ...metricsOf(report),
      ],
    };
  },
};

function rowOf({ id, request, preset, model, admittedAt }: Run, state: State): Row {
  const { thread, subject, sender } = request;
  const place = { repoId: thread.repo.id, repo: fullName(thread.repo), number: thread.number };
  return { id, ...place, title: subject.title, person: sender.login, preset, model, state, admittedAt };
}

function metricsOf({ run: { preset, model, admittedAt }, ending, facts, events }: Report): Command[] {
  const { tokens, dollars } = spendOf(facts);
  const firstCall = events.find((event) => event.kind === "model-call");
  return [
    count("runs_ended_total", 1, { preset, ending: ending.kind }),
    ...Object.entries(tokens).map(([kind, amount]) => count("tokens_total", amount, { model, kind })),
    count("cost_dollars_total", dollars ?? 0, { model }),
    count("takeovers_total", events.filter((event) => event.kind === "claimed" && event.token > 1).length),
    ...(firstCall ? observe("first_model_call_seconds", firstCall.at - firstCall.ms - admittedAt) : []),
  ];
}
