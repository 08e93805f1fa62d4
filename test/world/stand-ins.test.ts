import { connect } from "node:net";
import { expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { MODEL_KEY } from "./model/model.ts";

const world = useWorld({ roles: [] });

test("GitHub refuses what the real one refuses, and fails the test on what it has never heard of", async () => {
  const [repo, other] = [world.github.createRepo(), world.github.createRepo()];
  const pull = repo.openPull({ files: { a: "a\n" }, quietly: true });
  const { token } = world.github.mintToken({ repository_ids: [repo.id] });
  const post = async (path, body, key = token, name = repo.name) => {
    const init = { method: "POST", headers: { authorization: `token ${key}` }, body: JSON.stringify(body) };
    return (await fetch(`${world.github.url}/repos/acme/${name}/${path}`, init)).status;
  };
  const review = (line) =>
    post("pulls/1/reviews", { event: "COMMENT", body: "a", comments: [{ path: "a", line, body: "b" }] });
  const readOnly = world.github.mintToken({ permissions: { issues: "read" } }).token;

  expect([await review(2), await review(1), pull.reviews.length]).toEqual([422, 200, 1]);
  expect(await post("issues/1/comments", { body: "x".repeat(65_537) })).toBe(422);
  expect(await post("issues/1/comments", { body: "x" }, "ghs_unknown")).toBe(401);
  expect(await post("issues/1/comments", { body: "x" }, readOnly)).toBe(403);
  expect(await post("check-runs", { name: "x", head_sha: "y" }, token, other.name)).toBe(404);
  await post("issues/1/comments", { body: "x", typo: 1 });
  await post("merges", {});
  expect(world.faults).toEqual([expect.stringContaining("typo"), expect.stringContaining("no such route")]);
});

test("the model refuses a tool call that has no result", async () => {
  const messages = [
    { role: "user", content: "a" },
    { role: "assistant", content: [{ type: "tool_use", id: "1", name: "ls", input: {} }] },
    { role: "user", content: "b" },
  ];
  const headers = { "x-api-key": MODEL_KEY, "anthropic-version": "1" };
  const response = await fetch(`${world.model.url}/v1/messages`, {
    method: "POST",
    headers,
    body: JSON.stringify({ stream: true, max_tokens: 1, messages }),
  });
  expect([response.status, world.faults]).toEqual([400, [expect.stringContaining("has no result")]]);
});

test("a connection beyond loopback fails before its name is looked up", () => {
  const lookUps = [];
  expect(() =>
    connect({ host: "elsewhere.invalid", port: 1, lookup: (name) => void lookUps.push(name) }),
  ).toThrow("stay on loopback");
  expect(lookUps).toEqual([]);
});
