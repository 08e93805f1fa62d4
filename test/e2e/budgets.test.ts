import { describe, expect, test } from "@jest/globals";
import { aLongSleep, isRunning } from "../support/processes.ts";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { otherWriter, writer } from "../world/github/people.ts";
import { bash, held, steps, use, verdict } from "../world/model/scripts.ts";
import { DISCOUNT } from "../world/sample-script.ts";

const MINUTE = 60_000;
const isWriteUp = ({ last }) => last.text.includes("This is your last turn");
/** Works for ever, with this usage a turn, until it is told to write up. */
const tireless =
  (usage = {}) =>
  (call) => ({ ...(isWriteUp(call) ? { text: "Written up." } : bash(`echo ${call.turn}`)), usage });
const stoppedEarly = (why) => [
  expect.stringMatching(new RegExp(`^\\*\\*The run stopped early:\\*\\* .*${why}.*\\n\\nWritten up\\.`)),
];

describe("a run's own limits", () => {
  const world = useWorld({
    models: { unpriced: {} },
    config: { routerModel: "local/unpriced", budget: { tokens: 100_000 } },
  });
  const ask = (directives = "") =>
    world.github.createRepo().openIssue({ body: `@switchboard agent:explore ${directives} why?` });

  test("time: one warning, then the command dies with its children, and one last turn writes up", async () => {
    const [first, sleep] = [held(bash("true")), aLongSleep()];
    world.model.script = steps(first, bash("true"), bash(`(${sleep}; true) & wait`), "Written up.");
    const issue = ask("budget:30m");
    await first.reached;
    await world.advance(24.5 * MINUTE);
    first.release();
    await eventually(() => isRunning(sleep));
    await world.advance(2.5 * MINUTE);
    await world.idle();

    const told = world.model.calls
      .at(-1)
      .turns.filter(({ role }) => role === "user")
      .slice(1);
    expect(told.map(({ text }) => text)).toEqual([
      expect.stringMatching(/^At most 3 min/),
      expect.stringContaining("last turn"),
    ]);
    expect([issue.answers, isRunning(sleep)]).toEqual([stoppedEarly("30 min"), false]);
  });

  test("a model that never answers cannot hold a run past its time", async () => {
    const never = held("Too late.");
    world.model.script = never;
    const issue = ask("budget:10m");
    await never.reached;
    await world.advance(10 * MINUTE);
    await world.idle();
    expect(issue.answers).toEqual([expect.stringContaining("limit of 10 min")]);
  });

  test("turns: six a minute, the write-up among them", async () => {
    world.model.script = tireless();
    const issue = ask("budget:2m");
    await world.idle();
    expect([issue.answers, world.model.calls.length]).toEqual([stoppedEarly("turns"), 12]);
  });

  test("money: the write-up fits under the cap, and a write-up that calls a tool gets nothing more", async () => {
    world.model.script = (call) => ({
      ...bash(`echo ${call.turn} > ran`),
      text: isWriteUp(call) ? "Written up." : "",
      usage: { input: 0, output: 3000 },
    });
    const issue = ask("budget:$0.30");
    await world.idle();
    const [{ events }] = await world.runs(issue.repo);
    expect(issue.answers).toEqual(stoppedEarly("\\$0.30"));
    expect(world.model.calls.length * 0.03).toBeLessThanOrEqual(0.3);
    expect(events.at(-1)).toMatchObject({ kind: "tool-refused", reason: "The run is ending." });
  });

  test("a turn that costs far more than expected still leaves a write-up", async () => {
    world.model.script = tireless({ input: 2_000_000 });
    const issue = ask("budget:$1");
    await world.idle();
    expect([issue.answers, world.model.calls.length]).toEqual([stoppedEarly("\\$1.00"), 2]);
  });

  test("a verdict that uses the money up is still a whole review, with no write-up", async () => {
    world.model.script = (call) => ({ ...verdict()(call), usage: { input: 9_990_000 } });
    const pull = world.github.createRepo().openPull({ files: DISCOUNT });
    await world.idle();
    expect([pull.checks.at(-1).conclusion, world.model.calls.length]).toEqual(["success", 1]);
  });

  test("a router of unknown price does not lift the cap", async () => {
    world.model.script = tireless({ input: 300_000 });
    const issue = world.github.createRepo().openIssue({ body: "@switchboard budget:$1 why?" });
    await world.idle();
    expect([issue.answers, world.model.routerCalls[0].body.model]).toEqual([
      stoppedEarly("\\$1.00"),
      "unpriced",
    ]);
  });

  test("an unknown price is shown as unknown, and tokens are capped instead", async () => {
    world.model.script = tireless({ input: 8000 });
    const issue = ask("model:local/unpriced");
    await world.idle();
    expect(issue.answers).toEqual(stoppedEarly("100000 tokens"));
    expect(issue.answers[0]).toContain("cost unknown");
  });

  test("the same failing call three times ends the run; changed arguments and exit codes do not count", async () => {
    const missing = (path) => use("read", { path });
    const harmless = [
      bash("exit 1"),
      bash("exit 1"),
      bash("exit 1"),
      missing("a"),
      missing("b"),
      missing("c"),
    ];
    world.model.script = steps(
      ...harmless,
      missing("a"),
      missing("a"),
      (call) => isWriteUp(call) && "Written up.",
    );
    const issue = ask();
    await world.idle();
    expect([issue.answers, world.model.calls.length]).toEqual([stoppedEarly("three times"), 9]);
  });

  test("the gate's refusals reach the model and the record, and a timeout is final even if a child keeps the pipe", async () => {
    const chatty = "setsid sh -c 'while echo more; do sleep 0.05; done' & sleep 1000";
    world.model.script = steps(
      bash("git push"),
      bash("true", { timeout: 9000 }),
      bash(chatty, { timeout: 0.3 }),
      "Done.",
    );
    const issue = ask();
    await world.idle();
    expect(world.model.calls[3].results.map(({ text }) => text)).toEqual(
      [/cannot push/, /than the 70\d\d seconds/, /timed out/].map((one) => expect.stringMatching(one)),
    );
    expect(
      (await world.runs(issue.repo))[0].events.filter(({ kind }) => kind === "tool-refused"),
    ).toHaveLength(2);
  });
});

describe("limits that runs share", () => {
  const world = useWorld({
    config: { budget: { personPerDay: 1, installationPerMonth: 2.5, runsPerThreadPerHour: 2 } },
  });
  const costing = (dollars, reply) => ({ ...reply, usage: { input: dollars * 1e6, output: 0 } });
  async function ask(by, issue = world.github.createRepo().openIssue()) {
    issue.comment("@switchboard agent:explore why?", by);
    await world.idle();
    return issue.answers.at(-1);
  }

  test("a person's day, which automatic reviews do not count toward; the installation's month; a thread's hour", async () => {
    // To the first hour of a month, so that no boundary falls inside the test.
    const now = new Date();
    await world.advance(Date.UTC(now.getUTCFullYear(), now.getUTCMonth() + 1) - now.getTime() + MINUTE);
    world.model.script = (call) =>
      costing(0.99, call.tools.includes("submit_verdict") ? verdict()(call) : { text: "Answered." });
    world.github.createRepo().openPull({ files: DISCOUNT });
    await world.idle();
    expect(await ask(writer)).toMatch(/^Answered/);
    expect(await ask(writer)).toContain("limit of $1.00 a day");
    expect(await ask(otherWriter)).toMatch(/^Answered/);

    await world.advance(24 * 60 * MINUTE);
    const issue = world.github.createRepo().openIssue();
    expect(await ask(writer, issue)).toContain("limit of $2.50 a month");
    await ask(writer, issue);
    expect(await ask(writer, issue)).toContain("2 runs an hour");
    expect(world.model.calls).toHaveLength(3);
  });
});
