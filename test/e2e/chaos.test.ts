import { expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { chaos, CHAOS_WORLD } from "../world/chaos.ts";

const world = useWorld(CHAOS_WORLD);

test("while workers, boxes, Redis and GitHub fail, every request ends once, every post appears once, and nothing is left", async () => {
  const { broken, faults, runs } = await chaos(world, {
    count: 20,
    seed: Number(process.env.TEST_SEED ?? 1),
    limitMs: 120_000,
  });
  expect(broken).toEqual([]);
  expect([runs >= 20, Object.keys(faults).length >= 4]).toEqual([true, true]);
}, 300_000);
