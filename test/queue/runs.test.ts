import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { z } from "zod";
import { systemClock } from "../../queue/clock.ts";
import { LeaseLostError } from "../../queue/errors.ts";
import { keys } from "../../queue/keys.ts";
import { fact, Ledger, readRun } from "../../queue/ledger.ts";
import { Outbox } from "../../queue/outbox.ts";
import { aRun } from "../support/records.ts";
import { useRedis } from "../support/use-redis.ts";

const store = useRedis();
const DONE = { kind: "answered", text: "" } as const;
const comment = (body) => ({ kind: "comment", body }) as const;
const posts = async () =>
  (await store.redis.lrange(keys.outbox("1-1"), 0, -1)).map((post) => JSON.parse(post).content.body);
const expire = (run) => store.redis.hset(keys.run(run.id), "heldUntil", 0);

test("Redis refuses every write of a worker whose lease has passed to another", async () => {
  const run = aRun();
  const old = await store.ledger(run);
  expect(await store.runs.claim(run.id, 60_000)).toBeUndefined();
  await expire(run);
  const successor = await Ledger.open(store.redis, await store.runs.claim(run.id, 60_000), systemClock);
  const owner = fact("owner", z.string());
  await successor.set(owner, "successor");

  await expect(old.set(owner, "old")).rejects.toThrow(LeaseLostError);
  await expect(old.write({ sessionLine: "{}" }, { post: comment("old") })).rejects.toThrow(LeaseLostError);
  await expect(old.lease.renew()).rejects.toThrow(LeaseLostError);
  await expect(store.runs.end(old.lease, DONE, [comment("old")])).rejects.toThrow(LeaseLostError);

  const record = await readRun(store.redis, run.id);
  expect([record.get(owner), record.session, record.ending, await posts()]).toEqual([
    "successor",
    [],
    undefined,
    [],
  ]);
  expect([old.lease.lost.aborted, successor.lease.token]).toEqual([true, 2]);
});

test("in any order of steps, a lane runs one run at a time, in order, and each is answered once", async () => {
  const step = fc.record({ op: fc.constantFrom("admit", "claim", "expire", "end"), n: fc.nat(3) });
  const property = fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 40 }), async (steps) => {
    await store.redis.flushall();
    const all = [aRun(), aRun(), aRun(), aRun()];
    const admitted = [];
    const ended = [];
    const leases = [];
    let holder;
    for (const { op, n } of steps) {
      const run = all[n];
      if (op === "admit") {
        await store.runs.admit(run, []);
        if (!admitted.includes(run.id)) admitted.push(run.id);
      } else if (op === "claim") {
        const lease = await store.runs.claim(run.id, 60_000);
        expect(Boolean(lease)).toBe(admitted[ended.length] === run.id && !holder);
        if (lease) leases.unshift((holder = lease));
      } else if (op === "expire" && holder) {
        await expire(holder.run);
        holder = undefined;
      } else if (op === "end" && leases[n]) {
        const lease = leases[n];
        const accepted = await store.runs.end(lease, DONE, [comment(lease.run.id)]).then(
          () => true,
          () => false,
        );
        expect(accepted).toBe(n === 0 && !ended.includes(lease.run.id));
        if (accepted) ended.push(lease.run.id);
        if (accepted) holder = undefined;
      }
    }
    expect(await posts()).toEqual(admitted.slice(0, ended.length));
  });
  await fc.assert(property, { numRuns: 60 });
});

test("a thread has one publisher at a time, and one that was overtaken settles nothing", async () => {
  const outbox = new Outbox(store.redis);
  await store.runs.admit(aRun(), [comment("first"), comment("second")]);
  const slow = await outbox.take("1-1", 60_000);
  expect(await outbox.take("1-1", 60_000)).toBeUndefined();

  await slow.hold(0);
  const next = await outbox.take("1-1", 60_000);
  await slow.delivered({ id: 1, url: "" });
  expect([next.tries, await slow.hold(1000), await posts()]).toEqual([2, false, ["first", "second"]]);
  await next.delivered({ id: 1, url: "" });
  expect(await outbox.take("1-1", 60_000)).toMatchObject({ tries: 1, post: { content: { body: "second" } } });
});
