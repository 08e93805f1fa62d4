import pLimit from "p-limit";
import { lentFact, spendOf } from "../../../proxy/meter.ts";
import { MINUTE, SECOND } from "../../../queue/clock.ts";
import { readRun, type RunRecord, setting } from "../../../queue/ledger.ts";
import { runIdOf } from "../../../queue/records/run.ts";
import { until } from "../../../queue/until.ts";
import type { RunContext } from "../preset.ts";
import { noteOtherRepos, otherReposFact } from "../reach/other-repos.ts";
import { type Child, type ChildInput, childrenFact } from "./child.ts";

export const MOST_LIVE = 3;
const MOST_IN_ALL = 30;
const LEAST_DOLLARS = 0.01;
/** In case a signal is lost. */
const LOOK_EVERY_MS = 2 * SECOND;

/** A child, as it stands. */
export interface Standing extends Child {
  record: RunRecord | undefined;
  isLive: boolean;
}

export interface Errand {
  agent: string;
  task: string;
  earlier: string | undefined;
  /** Tells it apart from another with the same agent and task. */
  variant: string;
}

/** A conductor's children. Each has a lane to itself, so three lanes make three at once. All its state is in Redis. */
export class Family {
  readonly #context: RunContext;
  readonly #lanes: string[];
  readonly #inTurn = pLimit(1);
  readonly #ended = new Map<string, RunRecord>();

  constructor(context: RunContext) {
    this.#context = context;
    this.#lanes = Array.from({ length: MOST_LIVE }, (_, index) => `${context.run.id}-${index}`);
  }

  /** Every child and message. It also takes back the money that those which have ended did not spend. */
  look(): Promise<Standing[]> {
    return this.#inTurn(() => this.#look());
  }

  /** Starts a child, or with `to` writes to a live one. The same errand again gives the same child. */
  start(errand: Errand, to?: Child): Promise<{ child: Child; isNew: boolean }> {
    return this.#inTurn(async () => {
      const { run, ledger, redis } = this.#context;
      const { agent, task, variant } = errand;
      const id = runIdOf({ id: JSON.stringify([run.id, agent, task, variant]) });
      const family = await this.#look();
      const known = family.find((child) => child.id === id);
      if (known) return { child: known, isNew: false };

      // An earlier worker may have started it, and died before it could write that down.
      const { lane, budget } = (await readRun(redis, id))?.run ?? (await this.#admit(id, errand, family, to));
      const child = { id, lane, agent, task, dollars: budget.dollars, to: to?.id };
      await ledger.write(
        setting(childrenFact, [...(ledger.get(childrenFact) ?? []), child]),
        setting(lentFact, (ledger.get(lentFact) ?? 0) + child.dollars),
      );
      return { child, isNew: true };
    });
  }

  /** Waits until `isEnough` holds of the live runs' ids, or a person writes to the conductor. */
  async wait(isEnough: (live: Set<string>) => boolean, signal: AbortSignal): Promise<"ended" | "follow-up"> {
    const { run, signals, clock } = this.#context;
    for (;;) {
      using listening = new DisposableStack();
      const nudged = Promise.withResolvers<unknown>();
      for (const lane of [run.lane, ...this.#lanes])
        listening.use(signals.on(`lane:${lane}`, nudged.resolve));
      listening.use(clock.after(LOOK_EVERY_MS, () => nudged.resolve(undefined)));
      if (isEnough(new Set((await this.#occupants()).flat()))) return "ended";
      if (this.#context.hasFollowUp()) return "follow-up";
      await until(nudged.promise, signal);
    }
  }

  async #admit(id: string, { agent, task, earlier }: Errand, family: Standing[], to: Child | undefined) {
    const { run, ledger, clock, deadline } = this.#context;
    if (family.length >= MOST_IN_ALL)
      throw new Error(`Refused: a run may have ${MOST_IN_ALL} children and messages in all.`);
    const occupants = await this.#occupants();
    const free = this.#lanes.filter((_, index) => occupants[index]?.length === 0);
    const lane = to?.lane ?? free[0];
    if (!lane) throw new Error(`Refused: ${MOST_LIVE} children are working. Wait for one with await_runs.`);

    // What is left is shared equally among the free lanes and the conductor itself.
    const left = run.budget.dollars - (spendOf(ledger).dollars ?? 0) - (ledger.get(lentFact) ?? 0);
    const dollars = left / (1 + (to ? MOST_LIVE : free.length));
    const minutes = Math.floor((deadline - clock.now()) / MINUTE);
    if (dollars < LEAST_DOLLARS || minutes < 1)
      throw new Error("Refused: too little of this run's time or money is left.");

    const input: ChildInput = {
      conducted: true,
      question: run.task,
      earlier,
      otherRepos: ledger.get(otherReposFact),
    };
    const choices = { preset: agent, model: run.model, effort: run.effort, minutes, dollars };
    const started = await this.#context.startChild({ id, lane, task, input, steers: true, choices });
    if (typeof started === "string") throw new Error(`Refused: ${started}`);
    return started;
  }

  async #occupants(): Promise<string[][]> {
    const lanes = await Promise.all(this.#lanes.map((lane) => this.#context.runs.inLane(lane)));
    return lanes.map((unfinished) => unfinished.map(({ run }) => run.id));
  }

  async #look(): Promise<Standing[]> {
    const { ledger, redis } = this.#context;
    const family = await Promise.all(
      (ledger.get(childrenFact) ?? []).map(async (child) => {
        const record = this.#ended.get(child.id) ?? (await readRun(redis, child.id));
        if (record?.ending) this.#ended.set(child.id, { ...record, session: [], events: [] });
        return { ...child, record, isLive: record !== undefined && !record.ending };
      }),
    );
    await noteOtherRepos(
      ledger,
      family.flatMap(({ record }) => record?.get(otherReposFact) ?? []),
    );
    const held = ({ record, dollars }: Standing) =>
      record?.ending ? (spendOf(record).dollars ?? dollars) : dollars;
    const lent = family.reduce((sum, child) => sum + held(child), 0);
    if (lent !== (ledger.get(lentFact) ?? 0)) await ledger.set(lentFact, lent);
    return family;
  }
}
