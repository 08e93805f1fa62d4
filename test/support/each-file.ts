import * as fc from "fast-check";
import "../world/loopback-only.ts";

fc.configureGlobal({
  seed: Number(process.env.TEST_SEED ?? 1),
  numRuns: Number(process.env.TEST_RUNS ?? 200),
});
