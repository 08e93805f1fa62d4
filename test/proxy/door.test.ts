import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { Models } from "../../app/config/models.ts";
import { OperatorConfig } from "../../app/config/operator.ts";
import { mintBearer } from "../../proxy/bearer.ts";
import { createDoor } from "../../proxy/door.ts";
import { Meter, spendOf } from "../../proxy/meter.ts";
import { ModelGateway } from "../../proxy/model-gateway.ts";
import { Secrets } from "../../proxy/secrets.ts";
import { systemClock } from "../../queue/clock.ts";
import { useRedis } from "../support/use-redis.ts";
import { Model, MODEL_KEY } from "../world/model/model.ts";
import { SCRIPTED } from "../world/world.ts";

const store = useRedis();
const socketPath = join(store.dir, "door.sock");
const { bearer, hash } = mintBearer();
const QUESTION = { model: "a-dearer-model", max_tokens: 1e6, messages: [{ role: "user", content: "Hello" }] };
let model, door, ledger;

beforeEach(async () => {
  model = await Model.start();
  model.script = () => ({
    text: "Hi",
    usage: { input: 1000, output: 100, cacheRead: 10_000, cacheWrite: 500 },
  });
  const local = {
    api: "anthropic-messages",
    baseUrl: model.url,
    apiKeyEnv: "KEY",
    models: { scripted: SCRIPTED },
  };
  const access = new Models(OperatorConfig.parse({ model: "local/scripted", providers: { local } }), {
    KEY: MODEL_KEY,
  }).get("local/scripted");
  ledger = await store.ledger();
  const meter = new Meter(
    ledger,
    () => ({ turns: 2, dollars: 10, tokens: 0, accounts: [] }),
    async () => {},
  );
  const gateway = new ModelGateway(access, meter, new Secrets(), systemClock);
  const routes = { "/model": (call) => gateway.call(call, { tries: 1, deadline: 0 }) };
  door = createDoor({ bearerHash: () => hash, routes, bind: async () => "a binding" });
  await once(door.listen(socketPath), "listening");
});
afterEach(async () => {
  model.close();
  await door[Symbol.asyncDispose]();
  expect(model.faults).toEqual([]);
});

function knock(headers = {}, path = "/model", method = "POST") {
  const all = { "x-api-key": bearer, "anthropic-version": "2023-06-01", ...headers };
  const outgoing = request({ socketPath, path, method, headers: all, agent: false }).on("error", () => {});
  const answer = once(outgoing, "response").then(async ([response]) => ({
    status: response.statusCode,
    body: await text(response),
  }));
  return Object.assign(outgoing, { answer });
}

test("it pins the model and the output cap, swaps in the key and meters the call", async () => {
  const { status, body } = await knock({ cookie: "not for the provider" }).end(JSON.stringify(QUESTION))
    .answer;

  expect([status, body.includes("message_stop")]).toEqual([200, true]);
  const [call] = model.calls;
  expect(call.body).toMatchObject({ model: "scripted", max_tokens: 8000 });
  expect(JSON.stringify(call.headers)).not.toMatch(/sbr_|cookie/);
  expect(spendOf(ledger)).toMatchObject({
    calls: 1,
    tokens: { input: 1000, output: 100, cacheRead: 10_000, cacheWrite: 500 },
    dollars: expect.closeTo(0.004, 9),
  });
});

test("a wrong bearer is refused before any of the body is sent", async () => {
  const caller = knock({ "x-api-key": mintBearer().bearer, "content-length": "1000" });
  caller.flushHeaders();
  expect((await caller.answer).status).toBe(401);
  expect(model.calls).toEqual([]);
});

test("an oversized body, broken JSON and an unknown route reach no provider", async () => {
  const oversized = knock({ "content-length": String(2 ** 30) });
  oversized.flushHeaders();
  const answers = [oversized, knock().end("{"), knock({}, "/constructor").end("{}")].map(
    ({ answer }) => answer,
  );
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([413, 400, 404]);
  expect(model.calls).toEqual([]);
});

test("only the first caller gets the binding, which holds the bearer", async () => {
  const ask = () => knock({ "x-api-key": "" }, "/binding").end().answer;
  expect(await ask()).toEqual({ status: 200, body: '"a binding"' });
  expect((await ask()).status).toBe(401);
});

test("the turn guard holds whatever the box does", async () => {
  const ask = async () => (await knock().end(JSON.stringify(QUESTION)).answer).status;
  expect([await ask(), await ask(), await ask(), model.calls.length]).toEqual([200, 200, 403, 2]);
});

test("once the run has ended its bearer buys nothing", async () => {
  await store.runs.end(ledger.lease, { kind: "answered", text: "" });
  await expect(knock().end(JSON.stringify(QUESTION)).answer).rejects.toThrow("hang up");
  expect(model.calls).toEqual([]);
});
