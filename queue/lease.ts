import type { Redis } from "ioredis";
import { z } from "zod";
import { DAY } from "./clock.ts";
import { LeaseLostError } from "./errors.ts";
import { keys } from "./keys.ts";
import type { Run } from "./records/run.ts";
import { repeat } from "./repeat.ts";
import { type Command, script } from "./script.ts";

const renew = script("renew", z.number());
const write = script("write", z.number());

const reserve = script("reserve", z.union([z.literal(0), z.tuple([z.number(), z.array(z.coerce.number())])]));

/** Dollars that several runs spend from. */
export interface Account {
  key: string;
  cap: number;
}

/** The right to act for a run. Redis refuses every write whose token is not the newest. */
export class Lease {
  run: Run;
  /** 1 for a run's first owner, and higher for each successor. */
  readonly token: number;
  readonly #redis: Redis;
  readonly #leaseMs: number;
  readonly #lost = new AbortController();
  #writes = 0;

  constructor(redis: Redis, run: Run, token: number, leaseMs: number) {
    this.#redis = redis;
    this.run = run;
    this.token = token;
    this.#leaseMs = leaseMs;
  }

  /** Aborts once Redis has refused us. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Extends the lease, or throws if it is gone. Call it before an effect that Redis cannot fence. */
  async renew(): Promise<void> {
    this.lost.throwIfAborted();
    const { id } = this.run;
    this.#check(await renew(this.#redis, [keys.run(id)], [this.token, id, this.#leaseMs]));
  }

  /** Offers the run to other workers at once. Nothing more may be written. */
  async release(): Promise<void> {
    this.#lost.abort(new LeaseLostError(this.run.id));
    await renew(this.#redis, [keys.run(this.run.id)], [this.token, this.run.id, 0]);
  }

  /** Records the router's choice. */
  async amend(run: Run): Promise<void> {
    await this.write([["HSET", keys.run(run.id), "run", JSON.stringify(run)]]);
    this.run = run;
  }

  keepAlive(): Disposable {
    // A refusal shows in `lost`, and the connection logs its own faults.
    return repeat(
      this.#leaseMs / 6,
      () => this.renew(),
      () => {},
    );
  }

  async write(commands: Command[]): Promise<void> {
    this.lost.throwIfAborted();
    this.#check(await write(this.#redis, [keys.run(this.run.id)], [this.token, ++this.#writes], commands));
  }

  /** Like `write`, but only if `amount` fits in every account, to which it is then added. `totals` are from before. */
  async reserve(
    accounts: Account[],
    amount: number,
    commands: Command[],
  ): Promise<{ fits: boolean; totals: number[] }> {
    this.lost.throwIfAborted();
    const args = [
      this.token,
      ++this.#writes,
      amount.toFixed(9),
      62 * DAY,
      JSON.stringify(accounts.map(({ cap }) => cap)),
    ];
    const reply = await reserve(
      this.#redis,
      [keys.run(this.run.id), ...accounts.map(({ key }) => key)],
      args,
      commands,
    );
    this.#check(reply && 1);
    const [fits, totals] = reply || [0, []];
    return { fits: fits === 1, totals };
  }

  #check(accepted: number): void {
    if (!accepted) this.#lost.abort(new LeaseLostError(this.run.id));
    this.lost.throwIfAborted();
  }
}
