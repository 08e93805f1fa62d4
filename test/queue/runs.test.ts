import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { z } from "zod";
import { freeSlots } from "../../app/worker/slots.ts";
import { systemClock } from "../../queue/clock.ts";
import { LeaseLostError } from "../../queue/errors.ts";
import { keys } from "../../queue/keys.ts";
import { fact, Ledger, readRun } from "../../queue/ledger.ts";
import { Outbox } from "../../queue/outbox.ts";
import { QUEUE_BOUND } from "../../queue/runs.ts";
import { aRun } from "../support/records.ts";
import { useRedis } from "../support/use-redis.ts";

const store = useRedis();
const DONE = { kind: "answered", text: "" } as const;
const comment = (body) => ({ kind: "comment", body }) as const;
const saying = (body) => ({ posts: [comment(body)] });
const posts = async () =>
  (await store.redis.lrange(keys.outbox("1-1"), 0, -1)).map((post) => JSON.parse(post).content.body);
const expire = (run) => store.redis.zadd(keys.live, "XX", 0, run.id);

/** A run in a lane of its own. */
function inRepo(id, fields = {}) {
  const run = aRun(fields);
  run.request.thread.repo.id = id;
  return { ...run, lane: run.id };
}

test("Redis refuses every write of a worker whose lease has passed to another", async () => {
  const run = aRun();
  await store.runs.admit(run);
  const first = await store.claim();
  expect(await store.claim()).toBeUndefined();
  await expire(run);
  const successor = await Ledger.open(store.redis, await store.claim(), systemClock);
  const owner = fact("owner", z.string());
  await successor.set(owner, "successor");

  // A fresh copy for each try, since a lease that has been refused once no longer asks Redis.
  const old = () => new first.constructor(store.redis, run, first.token, 60_000);
  const tries = [
    old().write([["HSET", keys.facts(run.id), "owner", '"old"']]),
    old().renew(),
    old().reserve([{ key: keys.spent("a"), cap: 10 }], 1, []),
    store.runs.absorb(old(), aRun()),
    store.runs.end(old(), DONE, saying("old")),
  ];
  expect(await Promise.allSettled(tries)).toEqual(
    tries.map(() => ({ status: "rejected", reason: expect.any(LeaseLostError) })),
  );

  const record = await readRun(store.redis, run.id);
  expect([record.get(owner), record.ending, await posts(), await store.redis.get(keys.spent("a"))]).toEqual([
    "successor",
    undefined,
    [],
    null,
  ]);
});

test("in any order of steps, a lane runs one run at a time, in order, and each ends once", async () => {
  const step = fc.record({
    op: fc.constantFrom("admit", "admit", "claim", "expire", "absorb", "end"),
    n: fc.nat(4),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 50 }), async (steps) => {
    await store.redis.flushall();
    const all = Array.from({ length: 5 }, () => aRun());
    const [lane, ended, leases] = [[], [], []];
    let held = false;
    for (const { op, n } of steps) {
      const [run, lease] = [all[n], leases[n % 2]];
      const isOwner = lease && lease === leases[0] && lease.run.id === lane[0];
      if (op === "admit") {
        await store.runs.admit(run);
        if (![...lane, ...ended].includes(run.id)) lane.push(run.id);
      } else if (op === "claim") {
        const claimed = await store.claim();
        expect(claimed?.run.id).toBe(held ? undefined : lane[0]);
        if (claimed) held = leases.unshift(claimed) > 0;
      } else if (op === "expire" && held) {
        await expire(leases[0].run);
        held = false;
      } else if (op === "absorb" && lease && lane.includes(run.id, 1)) {
        await store.runs.absorb(lease, run, saying(run.id)).catch(() => {});
        if (isOwner) ended.push(...lane.splice(lane.indexOf(run.id), 1));
      } else if (op === "end" && lease) {
        await store.runs.end(lease, DONE, saying(lease.run.id)).catch(() => {});
        if (isOwner) held = ended.push(lane.shift()) < 0;
      }
    }
    expect(await posts()).toEqual(ended);
    expect((await store.runs.inLane("1-1")).map(({ run }) => run.id)).toEqual(lane);
  });
  await fc.assert(property, { numRuns: 60 });
});

test("a repository that floods the queue delays another's run by one run at most", async () => {
  for (let count = 0; count < 200; count++) await store.runs.admit(inRepo(1, { slot: "short" }));
  for (let count = 0; count < 5; count++) await store.runs.end(await store.claim(), DONE);
  await store.runs.admit(inRepo(2));
  const next = [await store.claim(), await store.claim()];
  expect(next.map(({ run }) => run.request.thread.repo.id)).toContain(2);
});

test("long runs never take a worker's last slot, unless it has only one", () => {
  expect(freeSlots(["long", "long", "long", "none"], 4)).toEqual(["none", "parent", "short"]);
  expect(freeSlots(["long", "long", "long", "short"], 4)).toEqual(["none", "parent"]);
  expect(freeSlots(["parent"], 1)).toEqual(["none", "short", "long"]);
});

test("the queue refuses a repository's runs past its bound, and still takes another's", async () => {
  const admitted = await Promise.all(
    Array.from({ length: QUEUE_BOUND.repository + 1 }, () => store.runs.admit(inRepo(1))),
  );
  expect([admitted.filter((one) => !one).length, await store.runs.admit(inRepo(2))]).toEqual([1, true]);
  expect(await store.runs.depth()).toEqual({ running: 0, waiting: QUEUE_BOUND.repository + 1 });
});

test("a stopped run needs no slot, even while new work is paused", async () => {
  const run = aRun();
  await store.runs.setPaused(true);
  await store.runs.admit(run);
  expect(await store.claim()).toBeUndefined();
  await store.runs.stop(run.id, { how: "now", by: "someone" });
  expect((await store.claim({ slots: ["none"] })).run.id).toBe(run.id);
});

test("the host that has a run's boxes gets first claim on it", async () => {
  const { lease } = await store.ledger();
  await lease.release();
  await store.redis.hincrby(keys.run(lease.run.id), "offeredAt", 60_000);
  expect(await store.claim({ host: "b" })).toBeUndefined();
  await (await store.claim({ host: "a" })).release();
  await store.redis.hincrby(keys.run(lease.run.id), "offeredAt", -2000);
  expect((await store.claim({ host: "b" })).token).toBe(3);
});

test("a thread has one publisher at a time, and one that was overtaken settles nothing", async () => {
  const outbox = new Outbox(store.redis);
  await store.runs.admit(aRun(), saying("first"), saying("second"));
  const slow = await outbox.take("1-1", 60_000);
  expect(await outbox.take("1-1", 60_000)).toBeUndefined();

  await slow.hold(0);
  const next = await outbox.take("1-1", 60_000);
  await slow.delivered({ id: 1, url: "" });
  expect([next.tries, await slow.hold(1000), await posts()]).toEqual([2, false, ["first", "second"]]);
  await next.delivered({ id: 1, url: "" });
  expect(await outbox.take("1-1", 60_000)).toMatchObject({ tries: 1, post: { content: { body: "second" } } });
});
