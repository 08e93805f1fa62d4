import { expect, test } from "@jest/globals";
import { z } from "zod";
import { Relay } from "../../harness/relay.ts";
import { defineTool } from "../../harness/tool.ts";
import { Secrets } from "../../proxy/secrets.ts";
import { useRedis } from "../support/use-redis.ts";
import { eventually } from "../world/eventually.ts";

const store = useRedis();

async function setUp({ repeatable = false } = {}) {
  const ledger = await store.ledger();
  const finish = Promise.withResolvers<string>();
  const effects = [];
  const run = ({ n }) => effects.push(n) && finish.promise;
  const tools = [
    defineTool({ name: "act", description: "", parameters: z.object({ n: z.int() }), repeatable, run }),
  ];
  /** Each is a worker's own relay on the same ledger. */
  const relay = (refusal?) => {
    const signal = new AbortController().signal;
    const { route } = new Relay({
      tools,
      ledger,
      gate: async () => refusal,
      secrets: new Secrets(),
      signalFor: () => signal,
      afterwards: () => ({}),
    });
    return async (args = { n: 1 }) =>
      JSON.parse((await route({ body: { id: "a", name: "act", args } })).body).content[0].text;
  };
  return { relay, effects, finish: finish.resolve };
}

test("a call runs once, however often and of whichever worker it is asked", async () => {
  const { relay, effects, finish } = await setUp();
  const ask = relay();
  const asked = [ask(), ask()];
  finish("Done.");
  expect([await Promise.all(asked), await ask(), await relay()(), effects]).toEqual([
    ["Done.", "Done."],
    "Done.",
    "Done.",
    [1],
  ]);
});

test.each([
  [false, /^Interrupted/, [1]],
  [true, /^Done/, [1, 1]],
])("a call that was cut short, when repeatable is %s", async (repeatable, answer, expected) => {
  const { relay, effects, finish } = await setUp({ repeatable });
  const first = relay()();
  await eventually(() => effects.length === 1);
  const again = relay()();
  if (repeatable) await eventually(() => effects.length === 2).then(() => finish("Done."));
  expect([await again, effects]).toEqual([expect.stringMatching(answer), expected]);
  finish("Done.");
  await first;
});

test("a refusal is final, even when the gate would now allow the call", async () => {
  const { relay, effects } = await setUp();
  expect([await relay("No.")(), await relay()(), effects]).toEqual(["Refused: No.", "Refused: No.", []]);
});
