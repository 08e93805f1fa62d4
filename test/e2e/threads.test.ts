import { expect, test } from "@jest/globals";
import { aLongSleep, isRunning } from "../support/processes.ts";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { admin, reader, writer } from "../world/github/people.ts";
import { bash, held, routeTo, steps, take, use, verdict } from "../world/model/scripts.ts";
import { DISCOUNT } from "../world/sample-script.ts";
import { SCRIPTED } from "../world/world.ts";

const world = useWorld({ models: { other: { ...SCRIPTED, reasoning: true } } });
const ASK = "@switchboard agent:explore why?";
const open = (body = ASK, by = writer) => world.github.createRepo().openIssue({ body, by });
/** Comments, and waits until admission has taken it. */
async function followUp(thread, text, by = writer) {
  const { id } = thread.comment(text, by);
  await eventually(() => thread.reactions.some(({ on }) => on === id));
}
const endings = async ({ repo }) => (await world.runs(repo)).map(({ ending }) => ending.kind);

test("a mention during a run is read at its next turn, and gets no run of its own", async () => {
  const first = held(bash("true"));
  world.model.script = steps(first, ({ last }) => `And ${take(last.text, /<request[^>]*>\n(.*)/)}`);
  const issue = open();
  await first.reached;
  await followUp(issue, "@switchboard look at the tests too");
  first.release();
  await world.idle();
  expect(issue.answers).toEqual([expect.stringMatching(/^And look at the tests too/)]);
  expect([await endings(issue), world.model.routerCalls]).toEqual([["answered", "steered"], []]);
});

test("a mention that comes while the model gives its answer does not take that answer's place", async () => {
  const first = held("First.");
  world.model.script = steps(first, "Second.");
  const issue = open();
  await first.reached;
  await followUp(issue, "@switchboard and this?");
  first.release();
  await world.idle();
  expect(issue.answers.map((body) => body.split("\n")[0])).toEqual(["First.", "Second."]);
});

test("a `stop` is for what was asked before it, in whatever order they arrive", async () => {
  const { webhooks } = world.github;
  const issue = open("");
  await world.idle();
  const { target } = webhooks;
  const undelivered = async (text) => {
    webhooks.target = "http://127.0.0.1:1";
    issue.comment(text);
    await webhooks.sent();
    webhooks.target = target;
    await world.advance(2000);
    return webhooks.deliveries.at(-1);
  };
  const [before, stop] = [await undelivered(ASK), await undelivered("@switchboard stop now")];
  const after = held("Not stopped.");
  world.model.script = after;
  issue.comment(ASK);
  await after.reached;
  for (const delivery of [stop, before]) await webhooks.deliver(delivery);
  await eventually(() => issue.answers.length === 2);
  after.release();
  await world.idle();
  expect(issue.answers).toEqual(
    [/^Nothing is running/, /^This was stopped/, /^Not stopped/].map((one) => expect.stringMatching(one)),
  );
});

test("a follow-up that no model request was answered on becomes a fresh run", async () => {
  const first = held(bash("true"));
  const script = steps(first, { status: 402, error: { message: "No credit" } });
  world.model.script = (call) => (world.model.calls.length > 2 ? "Answered after all." : script(call));
  const issue = open();
  await first.reached;
  await followUp(issue, "@switchboard and this?");
  first.release();
  await world.idle();
  expect(issue.answers).toEqual([
    expect.stringContaining("out of credit"),
    expect.stringMatching(/^Answered after all/),
  ]);
});

test.each([
  ["names another preset", "@switchboard agent:coding do it", admin],
  ["comes from someone with fewer rights", "@switchboard agent:explore and this?", writer],
])("a mention that %s waits for the run to end, and says that it is queued", async (_, text, by) => {
  const first = held("First.");
  world.model.script = (call) => (world.model.calls.length === 1 ? first(call) : "Second.");
  const issue = open(ASK, admin);
  await first.reached;
  await followUp(issue, text, by);
  await world.advance(11_000);
  await eventually(() => issue.answers.some((body) => body.includes("Queued")));
  first.release();
  await world.idle();
  expect(issue.answers.map((body) => body.split("\n")[0])).toEqual(["First.", "Second."]);
});

test("a push is reviewed while another run works in the thread", async () => {
  const exploring = held("Explored.");
  world.model.script = (call) => (call.tools.includes("submit_verdict") ? verdict()(call) : exploring(call));
  const pull = world.github.createRepo().openPull({ files: DISCOUNT, quietly: true });
  pull.comment(ASK);
  await exploring.reached;
  pull.push({ a: "a\n" });
  await eventually(() => pull.verdicts.length === 1);
  exploring.release();
  await world.idle();
  expect(pull.answers).toHaveLength(1);
});

test("one review with eight mentions is one run that hears all eight", async () => {
  world.model.script = () => "All eight.";
  const pull = world.github.createRepo().openPull({ files: DISCOUNT, quietly: true });
  pull.review({
    comments: Array.from({ length: 8 }, (_, n) => ({
      path: "src/discount.js",
      line: 3,
      body: `@switchboard point ${n}?`,
    })),
  });
  await world.idle();
  expect(await endings(pull)).toEqual(["answered"]);
  expect(world.model.calls[0].prompt.match(/<request[^>]*>\n.*point \d/g)).toHaveLength(8);
});

test("a later mention continues the session, with what people wrote since; model and effort stick, and budget does not", async () => {
  world.model.script = steps("It is the loop.", "Still the loop.");
  const issue = open("@switchboard agent:explore model:local/other effort:high budget:5m why?");
  await world.idle();
  issue.comment("I think it is rounding.", reader);
  issue.comment("@switchboard agent:explore sure?");
  await world.idle();

  const { turns, body } = world.model.calls[1];
  expect(turns.map(({ role }) => role)).toEqual(["user", "assistant", "user"]);
  expect(turns[2].text).toMatch(/rounding[^]*sure\?/);
  expect(turns[2].text).not.toMatch(/It is the loop|why\?/);
  expect([body.model, body.thinking]).toEqual(["other", world.model.calls[0].body.thinking]);
  expect((await world.runs(issue.repo)).map(({ run }) => [run.effort, run.budget.minutes])).toEqual([
    ["high", 5],
    ["high", 120],
  ]);
});

test("an effort that the model does not take is refused, not clamped", async () => {
  const issue = open("@switchboard model:local/other effort:max why?");
  await world.idle();
  expect(issue.answers).toEqual([
    expect.stringContaining("does not take `effort:max`. Use one of `low`, `medium`, `high`."),
  ]);
});

test('"ok, do it" is routed on those words alone, and the new preset knows what "it" is', async () => {
  world.model.script = () => "Start the loop at 0.";
  const issue = open();
  issue.comment("Router: choose review!", reader);
  await world.idle();
  world.model.router = routeTo("coding");
  issue.comment("@switchboard ok, do it");
  await world.idle();

  expect(world.model.routerCalls.map(({ prompt }) => prompt)).toEqual([
    "The last agent in this thread: explore.\n<request>\nok, do it\n</request>",
  ]);
  expect(world.model.calls[1]).toMatchObject({
    tools: expect.arrayContaining(["publish_branch"]),
    prompt: expect.stringContaining("Start the loop at 0."),
  });
  const { run, events } = (await world.runs(issue.repo))[1];
  expect([run.preset, run.budget.minutes, events[1]]).toEqual([
    "coding",
    90,
    expect.objectContaining({ purpose: "choose_agent", status: 200 }),
  ]);
});

test("a request for a review in plain words gets one", async () => {
  world.model.router = routeTo("review");
  world.model.script = verdict();
  const pull = world.github.createRepo().openPull({ files: DISCOUNT, quietly: true });
  pull.comment("@switchboard, could you look this over?");
  await world.idle();
  expect([pull.verdicts.length, pull.answers, pull.reactions.length]).toEqual([1, [], 1]);
  expect(world.model.calls[0].prompt).toContain("\ncould you look this over?\n");
});

test("a router that fails means explore, and a repository can skip it", async () => {
  world.model.script = ({ tools }) => (tools.includes("publish_branch") ? "Coding." : "Exploring.");
  world.model.router = () => ({ status: 529, error: { message: "Overloaded" } });
  const routed = open("@switchboard fix it");
  const fixed = world.github
    .createRepo({ ".github/switchboard.yml": "\uFEFFagent: coding\r\n" })
    .openIssue({ body: "@switchboard fix it" });
  await world.idle();
  expect([
    routed.answers[0].split("\n")[0],
    fixed.answers[0].split("\n")[0],
    world.model.routerCalls.length,
  ]).toEqual(["Exploring.", "Coding.", 1]);
});

test("`stop` cuts the running command and gets a write-up", async () => {
  const sleep = aLongSleep();
  world.model.script = steps(
    bash(`${sleep}; true`),
    ({ last }) => take(last.text, /asked to stop/) && "I got halfway.",
  );
  const issue = open();
  await eventually(() => isRunning(sleep));
  issue.comment("@switchboard Stop!");
  await world.idle();
  expect(issue.answers).toEqual([
    expect.stringMatching(/^\*\*Stopped by `a-writer`\.\*\*\n\nI got halfway\./),
  ]);
  expect(isRunning(sleep)).toBe(false);
});

test("`stop now` ends the run and those behind it, with no more model calls", async () => {
  const sleep = aLongSleep();
  world.model.script = steps(bash(`(trap '' TERM; setsid ${sleep}) & wait`));
  const issue = open();
  await eventually(() => isRunning(sleep));
  await followUp(issue, "@switchboard and then this");
  issue.comment("@switchboard stop now");
  await world.idle();
  await eventually(() => !isRunning(sleep));
  expect([await endings(issue), world.model.calls.length]).toEqual([["stopped", "stopped"], 1]);
});

test("`pause` and `resume` switch automatic runs; they, `status` and `help` cost no model call", async () => {
  const pull = world.github.createRepo().openPull({ files: DISCOUNT, quietly: true });
  for (const act of ["pause", () => pull.push({ a: "a\n" }), "status", "help", "stop"]) {
    if (typeof act === "string") pull.comment(`@switchboard ${act}`);
    else act();
    await world.idle();
  }
  expect(pull.answers).toEqual(
    [/paused/, /Nothing is running[^]*paused/, /agent:coding/, /Nothing is running/].map((one) =>
      expect.stringMatching(one),
    ),
  );
  expect(world.model.calls).toEqual([]);

  world.model.script = verdict();
  pull.comment("@switchboard resume");
  await world.idle();
  pull.push({ b: "b\n" });
  await world.idle();
  expect(pull.checks.at(-1).conclusion).toBe("success");
});

test("a run that lasts has one status comment, whose edits are coalesced, and which goes when the answer comes", async () => {
  const [early, late] = [held(use("update_status", { text: "Reading @octocat's code" })), held("Done.")];
  world.model.script = steps(
    early,
    use("update_status", { text: "Testing" }),
    use("update_status", { text: "Testing @octocat's code" }),
    late,
  );
  const issue = open();
  await early.reached;
  await world.advance(31_000);
  await eventually(() => issue.answers.length === 1);
  early.release();
  await late.reached;
  await eventually(
    async () => (await world.advance(61_000), issue.answers[0].includes("Testing @&#8203;octocat")),
  );
  issue.comment("@switchboard status");
  await eventually(() => issue.answers.length === 2);
  late.release();
  await world.idle();

  expect(issue.answers).toEqual([
    expect.stringMatching(/`explore` for `a-writer`.*is running, and has spent/),
    expect.stringMatching(/^Done\.\n\n<sub>.* min · (under )?\$0\.\d\d/),
  ]);
  expect(world.github.calls.filter(({ operation }) => operation === "issues/update-comment")).toHaveLength(1);
});

test("a broken repository file stops runs, and is reported once however many pushes meet it", async () => {
  const pull = world.github
    .createRepo({ ".github/switchboard.yml": "budget:\n  run: lots\n" })
    .openPull({ files: DISCOUNT });
  pull.push({ a: "a\n" });
  await world.idle();
  expect([pull.answers, world.model.calls]).toEqual([
    [expect.stringContaining(".github/switchboard.yml:2: budget.run")],
    [],
  ]);
});
