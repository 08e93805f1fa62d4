import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { RepoConfig } from "../../app/config/repository.ts";
import { recipeFor } from "../../harness/workspace/recipe.ts";

const recipe = (files, config = {}, image = "node") =>
  recipeFor(
    Object.entries(files)
      .map(([path, id]) => `100644 blob ${String(id)}\t${path}\0`)
      .join(""),
    RepoConfig.parse(config),
    image,
  );

test.each([
  [["package-lock.json"], {}, [/^npm ci/]],
  [
    ["package-lock.json", "pnpm-lock.yaml", "uv.lock"],
    {},
    [/pnpm install --frozen-lockfile/, /uv sync --frozen/],
  ],
  [["package.json", "docs/package-lock.json"], {}, []],
  [["package-lock.json"], { setup: [] }, []],
  [["package-lock.json"], { setup: "make deps" }, [/^make deps$/]],
])("the commands for %j with %j", (paths, config, commands) => {
  expect(recipe(Object.fromEntries(paths.map((path) => [path, 1])), config).commands).toEqual(
    commands.map((one) => expect.stringMatching(one)),
  );
});

test.each([
  ["package-lock.json", true],
  ["packages/a b/package.json", true],
  ["requirements-dev.txt", true],
  ["script/install.sh", true],
  ["schema/deep/a.proto", true],
  ["src/index.js", false],
  ["my-package.json", false],
])("whether a change to %s repeats the set-up: %s", (path, repeats) => {
  const config = { setup: "sh ./script/install.sh && true", setupInputs: ["./schema/"] };
  expect(recipe({ [path]: 1 }, config).key !== recipe({ [path]: 2 }, config).key).toBe(repeats);
});

test("another image or command is another recipe", () => {
  const keys = [
    recipe({}, { setup: "a" }),
    recipe({}, { setup: "b" }),
    recipe({}, { setup: "a" }, "python"),
  ].map(({ key }) => key);
  expect(new Set(keys).size).toBe(3);
});

test("source files never change the key, whatever they are called", () => {
  const lock = { "package-lock.json": 1 };
  const name = fc.string({ unit: fc.constantFrom("a", "\t", "\n", "/", "é", "package-lock.json") });
  return fc.assert(
    fc.property(name, (path) => expect(recipe({ ...lock, [`${path}.js`]: 1 }).key).toBe(recipe(lock).key)),
    { seed: 7 },
  );
});
