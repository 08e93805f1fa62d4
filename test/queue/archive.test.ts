import { randomBytes } from "node:crypto";
import { expect, test } from "@jest/globals";
import { pino } from "pino";
import { z } from "zod";
import { purgeRepository, tidyHistory } from "../../queue/archive.ts";
import { DAY } from "../../queue/clock.ts";
import { connect } from "../../queue/connect.ts";
import { keys } from "../../queue/keys.ts";
import { readRun } from "../../queue/ledger.ts";
import { Store } from "../../queue/store.ts";
import { aRun } from "../support/records.ts";
import { useRedis } from "../support/use-redis.ts";

const store = useRedis();
const tidy = (now, megabytes = 100) => tidyHistory(store.redis, { days: 30, megabytes }, now);
const exists = async (id) => (await readRun(store.redis, id)) !== undefined;

async function finished(sessionLine, repoId = 1) {
  const run = aRun();
  run.request.thread.repo.id = repoId;
  const ledger = await store.ledger(run);
  await ledger.write(
    { sessionLine },
    { event: { kind: "note", text: "é" } },
    { blob: "keep:a", data: Buffer.from("a") },
  );
  await store.runs.end(ledger.lease, { kind: "answered", text: "" });
  return run.id;
}

test("a finished record is compressed, reads the same, and goes after 30 days with all its keys", async () => {
  const id = await finished("the same again ".repeat(100_000));
  const { run, ending, session, events } = await readRun(store.redis, id);
  await tidy(0);
  expect(Number(await store.redis.get(keys.archivedBytes))).toBeLessThan(5000);
  await tidy(29 * DAY);
  expect(await readRun(store.redis, id)).toMatchObject({ run, ending, session, events });
  await tidy(31 * DAY);
  expect([await store.redis.keys(`*${id}*`), await store.redis.get(keys.archivedBytes)]).toEqual([[], "0"]);
});

test("past the byte budget the oldest records go first", async () => {
  const ids = [];
  for (const now of [1, 2, 3]) {
    ids.push(await finished(randomBytes(400_000).toString("base64")));
    await tidy(now, 1);
  }
  expect(await Promise.all(ids.map(exists))).toEqual([false, true, true]);
});

test("purging a repository leaves nothing of it, and all of another", async () => {
  const ids = [await finished("a"), await finished("b", 2)];
  const doc = { name: "notes", schema: z.object({ text: z.string().optional() }) };
  for (const id of [1, 2])
    await new Store(store.redis).update(doc, { repo: { id } }, () => ({ value: { text: "a" } }));
  expect(await purgeRepository(store.redis, 1)).toEqual({ runs: 1, stopping: 0 });
  expect([await Promise.all(ids.map(exists)), await store.redis.keys("*:repo:*")]).toEqual([
    [false, true],
    [keys.doc(2, "notes", "")],
  ]);
});

test("start-up refuses an eviction policy, and data from a later version", async () => {
  const open = () => connect(`${store.dir}/redis.sock`, "patient", pino({ enabled: false }));
  await store.redis.config("SET", "maxmemory-policy", "allkeys-lru");
  await expect(open()).rejects.toThrow("Set it to noeviction");
  await store.redis.config("SET", "maxmemory-policy", "noeviction");
  await store.redis.set(keys.format, 2);
  await expect(open()).rejects.toThrow("from a later Switchboard");
});
