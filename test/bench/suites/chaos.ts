import { chaos, CHAOS_WORLD } from "../../world/chaos.ts";
import { PATIENCE_MS, startWorld } from "../stage.ts";

/** The chaos test, at length. `TEST_SEED` picks other faults. */
export default async function* longChaos({ backend, runs = 200 }) {
  const { roles, config } = CHAOS_WORLD;
  const world = await startWorld(backend, { roles, config, sandbox: { ...config.sandbox, warm: 0 } });
  const {
    broken,
    faults,
    runs: made,
    endings,
  } = await chaos(world, { count: runs, seed: Number(process.env.TEST_SEED ?? 1), limitMs: PATIENCE_MS });
  const counted = (counts) =>
    Object.entries<number>(counts)
      .map(([name, count]) => `${name}: ${count}`)
      .join(", ");
  yield {
    measure: `Broken promises in ${made} runs`,
    value: broken.length,
    most: 0,
    note: `Faults: ${counted(faults)}. Endings: ${counted(endings)}`,
  };
  if (broken.length > 0) throw new Error(broken.join("\n"));
}
