import { expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { MODEL_KEY } from "../world/model/model.ts";
import { bash, steps, verdict } from "../world/model/scripts.ts";
import { DISCOUNT } from "../world/sample-script.ts";

const world = useWorld();
const ask = () => world.github.createRepo().openIssue({ body: "@switchboard agent:explore why?" });

test("a provider that fails on the first call leaves a reason without the key, and no green check", async () => {
  world.model.script = () => ({
    status: 401,
    error: { type: "authentication_error", message: `${MODEL_KEY} was revoked` },
  });
  const pull = world.github.createRepo().openPull({ files: DISCOUNT });
  await world.idle();

  expect(pull.answers).toEqual([expect.stringContaining("[redacted] was revoked")]);
  expect(pull.checks).toMatchObject([{ status: "completed", conclusion: "action_required" }]);
  expect(JSON.stringify([pull.answers, pull.checks, world.log])).not.toContain(MODEL_KEY);
  expect(pull.reviews).toEqual([]);
});

test("a review that gives no verdict, even when reminded, does not pass", async () => {
  world.model.script = steps("LGTM: looks fine", "LGTM: I said so");
  const pull = world.github.createRepo().openPull({ files: DISCOUNT });
  await world.idle();
  expect([world.model.calls.length, pull.reviews, pull.checks[0].conclusion]).toEqual([
    2,
    [],
    "action_required",
  ]);
  expect(pull.answers).toEqual([expect.stringContaining("no verdict")]);
});

test("a verdict on another commit is sent back, and the corrected one counts", async () => {
  world.model.script = steps(verdict([], { head: "0123456789" }), verdict());
  const pull = world.github.createRepo().openPull({ files: DISCOUNT });
  await world.idle();
  expect(world.model.calls[1].last).toMatchObject({
    isError: true,
    text: expect.stringContaining(pull.head),
  });
  expect([pull.verdicts[0].body.slice(0, 5), pull.checks[0].conclusion]).toEqual(["LGTM:", "success"]);
});

test("a repository that cannot be fetched fails the run in words", async () => {
  world.model.script = steps(bash("ls"), "I saw nothing.");
  world.github.disturb("git/fetch", { status: 404 }, Infinity);
  const issue = ask();
  await world.idle();
  expect(issue.answers).toEqual([expect.stringMatching(/^\*\*The run failed\.\*\* git failed.*not found/)]);
});

test("an answer whose response was lost is found, and not posted again", async () => {
  world.model.script = () => "Here.";
  world.github.disturb("issues/create-comment", "lose");
  const issue = ask();
  await world.idle();
  expect(issue.answers).toEqual([expect.stringMatching(/^Here\./)]);
});

test("an answer longer than GitHub allows is cut, with its fence closed and its marker kept", async () => {
  world.model.script = () => `Look:\n\`\`\`\n${"a line of output\n".repeat(5000)}\`\`\``;
  const issue = ask();
  await world.idle();
  expect(issue.answers).toEqual([
    expect.stringMatching(/output\n```\n\n_The rest was cut to fit\._[^]*-->$/),
  ]);
});
