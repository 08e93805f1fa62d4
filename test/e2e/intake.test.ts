import { once } from "node:events";
import { request } from "node:http";
import { expect, test } from "@jest/globals";
import { startEmbeddedRedis } from "../../queue/embedded-redis.ts";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { signedHeaders } from "../world/github/webhooks.ts";

const world = useWorld();
const hook = () => `${world.github.webhooks.target}/api/github/webhooks`;
const health = async () => (await fetch(`${world.github.webhooks.target}/healthz`)).status;

test.each([
  ["a wrong signature", "{}", { "x-hub-signature-256": `sha256=${"0".repeat(64)}` }, 401],
  ["a signature of the wrong length", "{}", { "x-hub-signature-256": "sha256=1" }, 401],
  ["no signature", "{}", { "x-hub-signature-256": "" }, 400],
  ["no body", "", {}, 401],
  ["broken JSON", '{"action": "created"', {}, 400],
  ["JSON that is not an object", "null", {}, 400],
  ["an event without its fields", '{"action": "created"}', {}, 400],
])("%s gets a 4xx and leaves nothing behind", async (_, body, headers, status) => {
  const before = await world.redis.keys("*:requests:[^s]*");
  const response = await fetch(hook(), {
    method: "POST",
    body,
    headers: { ...signedHeaders("issue_comment", body), ...headers },
  });
  expect(response.status).toBe(status);
  expect(await world.redis.keys("*:requests:[^s]*")).toEqual(before);
});

test("a body over 25 MB is refused before it is sent, and one of no stated length at the limit", async () => {
  const declared = request(hook(), {
    method: "POST",
    headers: { ...signedHeaders("issues", ""), "content-length": 26 * 2 ** 20 },
  });
  declared.on("error", () => {}).flushHeaders();
  expect((await once(declared, "response"))[0].statusCode).toBe(413);

  const endless = request(hook(), { method: "POST", headers: signedHeaders("issues", "") }).on(
    "error",
    () => {},
  );
  endless.write(Buffer.alloc(25 * 2 ** 20 + 1));
  expect((await once(endless, "response"))[0].statusCode).toBe(413);
});

test("the same delivery to two replicas makes one run", async () => {
  world.model.script = () => "Once.";
  const { webhooks } = world.github;
  const first = webhooks.target;
  const replica = await world.spawn("app");
  const issue = world.github.createRepo().openIssue({ body: "@switchboard agent:explore why?" });
  await webhooks.sent();
  await webhooks.deliver(webhooks.deliveries.at(-1), first);
  await world.idle();
  await webhooks.deliver(webhooks.deliveries.findLast(({ event }) => event === "issues"));
  await world.idle();
  webhooks.target = first;
  await replica.stop();

  expect([issue.answers.length, world.model.calls.length]).toEqual([1, 1]);
});

test("while Redis is away intake answers 5xx, and the redelivery makes one run", async () => {
  world.model.script = () => "Once.";
  const { webhooks } = world.github;
  await world.redisServer[Symbol.asyncDispose]();
  await eventually(async () => (await health()) === 503);
  const issue = world.github.createRepo().openIssue({ body: "@switchboard agent:explore why?" });
  await webhooks.sent();
  const failed = webhooks.deliveries.at(-1);
  expect(failed.status).toBe(503);

  Object.assign(world.redisServer, await startEmbeddedRedis(`${world.dir}/redis`));
  await eventually(async () => (await health()) === 200);
  await webhooks.deliver(failed);
  await world.idle();
  expect([issue.answers.length, world.model.calls.length]).toEqual([1, 1]);
});
