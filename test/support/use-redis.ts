import { afterAll, beforeAll, beforeEach } from "@jest/globals";
import { Redis } from "ioredis";
import { systemClock } from "../../queue/clock.ts";
import { startEmbeddedRedis } from "../../queue/embedded-redis.ts";
import { Ledger } from "../../queue/ledger.ts";
import { Runs } from "../../queue/runs.ts";
import { removeDir, scratchDir } from "../world/scratch.ts";
import { aRun } from "./records.ts";

/** A private Redis, emptied before each test. */
export function useRedis() {
  const dir = scratchDir();
  let server;
  const held = {
    dir,
    redis: undefined as Redis,
    runs: undefined as Runs,
    claim: (more = {}) =>
      held.runs.claim({ host: "a", slots: ["none", "short", "long"], own: [], leaseMs: 60_000, ...more }),
    /** The ledger of a run that has just been admitted and claimed. */
    async ledger(run = aRun()) {
      await held.runs.admit(run);
      return Ledger.open(held.redis, await held.claim(), systemClock);
    },
  };
  beforeAll(async () => {
    server = await startEmbeddedRedis(dir);
    held.redis = new Redis(server.address, { maxRetriesPerRequest: null });
    held.runs = new Runs(held.redis);
  });
  beforeEach(() => held.redis.flushall());
  afterAll(async () => {
    held.redis.disconnect();
    await server[Symbol.asyncDispose]();
    removeDir(dir);
  });
  return held;
}
