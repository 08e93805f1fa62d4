import { expect, test } from "@jest/globals";
import { Models } from "../../../app/config/models.ts";
import { OperatorConfig } from "../../../app/config/operator.ts";
import { parseYaml } from "../../../app/config/parse-yaml.ts";

const read = (text) => parseYaml(OperatorConfig, text, "switchboard.yml");
const models = (text, env = {}) => new Models(read(text), env);

test("an empty file, or an empty section, means the defaults", () => {
  expect(read("# nothing\nsandbox:\n  # backend: docker\n")).toEqual(read(""));
  expect(read("").sandbox).toMatchObject({ backend: "auto", concurrency: 4 });
});

test.each([
  [
    "model: a/b\nsandbox:\n  concurency: 2",
    "switchboard.yml:3: sandbox.concurency: There is no such setting.",
  ],
  ["sandbox:\n  concurrency: 0", "switchboard.yml:2: sandbox.concurrency: Too small"],
  ["model: opus", "switchboard.yml:1: model: Write it as provider/model."],
  ["providers:\n  a:\n    apiKeyEnv: sk-oops", "switchboard.yml:3: providers.a.apiKeyEnv: Give the name"],
  ["model: a/b\nmodel: a/c", "switchboard.yml:2: Map keys must be unique"],
  ["- a", "switchboard.yml:1: the file: Invalid input"],
])("%j is refused", (text, message) => expect(() => read(text)).toThrow(message));

test("a provider's key is enough to start, with prices from the catalogue", () => {
  const found = models("", { ANTHROPIC_API_KEY: "key\n", GITHUB_TOKEN: "not for models" });
  expect(found.get(found.default)).toMatchObject({
    apiKey: "key",
    priced: true,
    model: { baseUrl: "https://api.anthropic.com" },
  });
  expect(found.keys).toEqual(["key"]);
});

test("a model that the catalogue lacks has no price, which is not a price of nothing", () => {
  const local =
    "model: local/mine\nproviders:\n  local: { api: anthropic-messages, baseUrl: 'http://127.0.0.1:9000' }";
  expect(models(local).get("local/mine").priced).toBe(false);
  expect(models("", { OPENROUTER_API_KEY: "key" }).get("openrouter/openrouter/auto").priced).toBe(false);
});

test.each([
  ["model: anthropic/claude-opus-5-5", {}, "Set ANTHROPIC_API_KEY"],
  ["model: anthropic/typo", { ANTHROPIC_API_KEY: "key" }, "anthropic/claude-"],
  ["model: local/mine", {}, "needs providers.local"],
  ["providers:\n  local: { apiKeyEnv: MINE }", {}, "MINE, which is not set"],
])("%j says what it lacks", (text, env, message) => expect(() => models(text, env)).toThrow(message));
