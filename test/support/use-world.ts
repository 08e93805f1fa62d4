import { afterAll, afterEach, beforeAll, describe, expect } from "@jest/globals";
import { releaseAll, routeTo } from "../world/model/scripts.ts";
import { World } from "../world/world.ts";

/** One world for the tests of a file or a block. A test fails if a stand-in saw something wrong. */
export function useWorld(options = {}): World {
  let world: World;
  beforeAll(async () => {
    world = await World.start(options);
  });
  afterEach(() => {
    releaseAll();
    world.model.script = undefined;
    world.model.router = routeTo("explore");
    world.model.calls.length = 0;
    world.model.routerCalls.length = 0;
    world.github.calls.length = 0;
    world.github.interceptors.clear();
    expect(world.faults).toEqual([]);
  });
  afterAll(() => world?.stop());
  return new Proxy({} as World, {
    get(_, name) {
      const value = world[name];
      return typeof value === "function" ? value.bind(world) : value;
    },
  });
}

export function onEachBackend(define: (backend: string) => void) {
  describe("on bubblewrap", () => {
    define("bubblewrap");
  });
  (process.env.TEST_DOCKER_HOST ? describe : describe.skip)("on Docker", () => define("docker"));
}
