import { beforeAll, beforeEach, expect, test } from "@jest/globals";
import { fileWith, firstLines, settings } from "../support/reviews.ts";
import { useWorld } from "../support/use-world.ts";
import { otherBot, reader, stranger } from "../world/github/people.ts";
import { held, verdict } from "../world/model/scripts.ts";
import { SCRIPTED } from "../world/world.ts";

const world = useWorld({ roles: [] });
beforeAll(() => {
  const other = {
    api: "anthropic-messages",
    baseUrl: world.model.url,
    apiKeyEnv: "LOCAL_API_KEY",
    models: { lax: SCRIPTED },
  };
  return world.spawn("up", { config: { providers: { other }, forkReviews: { perDay: 1 } } });
});
beforeEach(() => void (world.model.script = verdict()));
const files = { "a.js": fileWith("bug()") };

async function opened(review = {}, fields = {}) {
  const pull = world.github.createRepo(settings({ review })).openPull({ files, ...fields });
  await world.idle();
  return pull;
}

test.each([
  ["a draft", {}, { draft: true }, "action_required"],
  ["one without the label that opts in", { labels: ["review me"] }, {}, "action_required"],
  ["a fork", {}, { fork: true, by: stranger }, "action_required"],
  ["a reader's", {}, { by: reader }, "action_required"],
  ["an unnamed bot's", {}, { by: otherBot }, "action_required"],
  ["broken settings", { auto: "perhaps" }, {}, "action_required"],
  ["an exempt author's", { exempt: { authors: ["Other[bot]"] } }, { by: otherBot }, "success"],
  ["an exempt base", { exempt: { bases: ["ma*"] } }, {}, "success"],
  ["exempt paths alone", { exempt: { paths: ["*.js"] } }, {}, "success"],
])("%s gets a check with no model call", async (_, review, fields, conclusion) => {
  const pull = await opened(review, fields);
  expect(pull.checks.filter(({ name }) => name === "Switchboard review")).toMatchObject([{ conclusion }]);
  expect([world.model.calls, pull.reviews]).toEqual([[], []]);
});

test("a draft is reviewed when asked, and being marked ready then costs no model call", async () => {
  const pull = await opened({}, { draft: true });
  pull.comment("@switchboard review");
  await world.idle();
  pull.ready();
  await world.idle();
  expect([firstLines(pull), pull.check.conclusion, world.model.calls.length]).toEqual([
    ["LGTM"],
    "success",
    1,
  ]);
});

test("a named bot is reviewed, and so is a pull request that loses its exempt label", async () => {
  const pull = await opened(
    { bots: ["other"], exempt: { labels: ["trivial"] } },
    { by: otherBot, labels: ["trivial"] },
  );
  world.model.script = verdict([{ at: "bug()" }]);
  pull.label("unrelated");
  pull.unlabel("trivial");
  await world.idle();
  expect(pull.checks.map(({ conclusion }) => conclusion)).toEqual(["success", "failure"]);
});

test("a fork runs no code in an automatic review, may on request, and is capped", async () => {
  const pull = await opened({ forks: true }, { fork: true, by: stranger });
  pull.push({ "b.js": "more\n" });
  await world.idle();
  expect(pull.check.output.title).toBe("Not reviewed: capped");

  pull.rerun();
  await world.idle();
  expect(world.model.calls.map(({ tools }) => tools.includes("run_check"))).toEqual([false, true]);
  expect([firstLines(pull), pull.check.conclusion]).toEqual([["LGTM", "LGTM"], "success"]);
});

test("shadow mode records the review and posts nothing", async () => {
  world.model.script = verdict([{ at: "bug()" }]);
  const pull = await opened({ shadow: true });
  expect([pull.reviews, pull.comments, pull.checks]).toEqual([[], [], []]);
  expect((await world.runs(pull.repo))[0].session.join()).toContain("It breaks.");

  pull.comment("@switchboard review");
  await world.idle();
  expect(pull.reviewComments).toHaveLength(1);
});

test("closing a pull request stops its review, and its check does not hang", async () => {
  const thinking = held(verdict());
  world.model.script = thinking;
  const pull = world.github.createRepo().openPull({ files });
  await thinking.reached;
  pull.close();
  await world.idle();
  expect([pull.reviews, pull.comments, pull.checks]).toMatchObject([
    [],
    [],
    [{ conclusion: "action_required" }],
  ]);
});

test("a paused pull request's new head does not pass", async () => {
  const pull = await opened();
  pull.comment("@switchboard pause");
  await world.idle();
  pull.push({ "b.js": "more\n" });
  await world.idle();
  expect(pull.check).toMatchObject({
    conclusion: "action_required",
    output: { summary: expect.stringContaining("resume") },
  });
});

test("a pass on one pull request does not pass another with the same head", async () => {
  world.model.script = verdict([{ at: "bug()" }]);
  const pull = await opened({ exempt: { bases: ["sandbox"] } });
  pull.repo.bare.git(["branch", "sandbox", "main"]);
  pull.repo.openPull({ branch: pull.branch, base: "sandbox" });
  await world.idle();
  expect(pull.checks.map(({ conclusion }) => conclusion)).toEqual(["failure", "action_required"]);
});

test("a change to our settings gets a check of its own", async () => {
  const pull = await opened({}, { files: settings({ review: { threshold: "huge" } }) });
  expect(pull.checks.find(({ name }) => name === "Switchboard config")).toMatchObject({
    conclusion: "failure",
    output: { summary: expect.stringContaining("threshold") },
  });
});

test("a review on a directive's model is advice, and the next push does not inherit the model", async () => {
  world.model.script = (call) => verdict(call.body.model === "lax" ? [] : [{ path: "a.js", line: 5 }])(call);
  const pull = await opened();
  pull.comment("@switchboard model:other/lax review");
  await world.idle();
  expect(pull.verdicts[1].body).toMatch(/^LGTM: [^]*is advice/);
  expect(pull.checks.map(({ conclusion }) => conclusion)).toEqual(["failure"]);

  pull.push({ "b.js": "more\n" });
  await world.idle();
  pull.rerun();
  await world.idle();
  expect(world.model.calls.map(({ body }) => body.model)).toEqual([
    "scripted",
    "lax",
    "scripted",
    "scripted",
  ]);
});

test("where reviews have a model of their own, a directive that names the default one gives advice", async () => {
  const pull = await opened({ model: "other/lax" });
  pull.comment("@switchboard model:local/scripted review full");
  await world.idle();
  expect(world.model.calls.map(({ body }) => body.model)).toEqual(["lax", "scripted"]);
  expect([pull.checks.length, pull.verdicts[1].body]).toEqual([1, expect.stringContaining("is advice")]);
});

test("a late event with an exempt label that is no longer there passes nothing", async () => {
  world.model.script = verdict([{ at: "bug()" }]);
  const pull = await opened({ exempt: { labels: ["trivial"] } });
  pull.label("trivial");
  pull.labels = [];
  await world.idle();
  expect(pull.checks.map(({ conclusion }) => conclusion)).toEqual(["failure", "failure"]);
});

test("`stop` during a burst leaves every head with a check that has ended", async () => {
  const thinking = held(verdict());
  world.model.script = thinking;
  const pull = world.github.createRepo().openPull({ files });
  await thinking.reached;
  const heads = [pull.head, pull.push({ b: "b" }), pull.push({ c: "c" })];
  pull.comment("@switchboard stop now");
  await world.idle();
  expect(pull.repo.checks.map(({ head_sha, conclusion }) => [head_sha, conclusion])).toEqual(
    heads.map((head) => [head, "action_required"]),
  );
});
