import { describe, expect, test } from "@jest/globals";
import { childrenFact } from "../../app/agents/conductor/child.ts";
import { spendOf } from "../../proxy/meter.ts";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { bash, held, steps, take, use } from "../world/model/scripts.ts";

const spawn = (agent, task, more = {}) => ({ name: "spawn_run", args: { agent, task, ...more } });
const isConductor = ({ tools }) => tools.includes("spawn_run");
const taskOf = ({ turns }) =>
  take(turns[0].text.slice(turns[0].text.lastIndexOf("<request ")), />\n(.*)\n<\/request>/);
const idIn = ({ text }) => take(text, /[\da-f]{16}/);
const echo = ({ results }) => results.at(-1).text;

/** One script for the conductor, and one for each child by its task. */
const cast = (conductor, children) => (call) =>
  (isConductor(call) ? conductor : children[taskOf(call)])(call);

function untilWaiting(world, repo, times = 1) {
  return eventually(
    async () =>
      (await world.runs(repo))[0]?.events.filter(
        ({ kind, tool }) => kind === "tool-allowed" && tool === "await_runs",
      ).length >= times,
    () => "The conductor waits.",
  );
}

describe("with a single slot", () => {
  const world = useWorld({ config: { sandbox: { concurrency: 1 } } });

  test("three children finish and are heard, though the worker is killed while the conductor waits", async () => {
    const slow = held("The cart skips a line.");
    const waiting = Promise.withResolvers<void>();
    const later = (step) => () => waiting.promise.then(() => step);
    const three = [
      spawn("explore", "code"),
      spawn("general", "issues", { from: "conversation" }),
      spawn("research", "web"),
    ];
    world.model.script = cast(
      steps(
        { text: "My plan has three parts.", calls: three },
        { calls: [three[0], spawn("general", "fourth")] },
        use("await_runs"),
        echo,
      ),
      {
        code: steps(later(bash("cat src/cart.js")), slow),
        issues: steps(later(use("open_issue", { title: "No", body: "No." })), echo),
        web: steps(later(use("submit_research", { answer: "Nobody else has it.", claims: [] }))),
      },
    );
    const repo = world.github.createRepo();
    const issue = repo.openIssue({
      body: "@switchboard agent:conductor budget:$4 budget:30m why is the total wrong?",
    });
    await untilWaiting(world, repo);
    waiting.resolve();
    await slow.reached;
    await world.processes.at(-1).stop("SIGKILL");
    await world.spawn();
    slow.release();
    await world.idle();

    expect(issue.answers).toHaveLength(1);
    for (const words of [
      "The cart skips a line",
      "a child run only reads",
      "Nobody else has it",
      "3 child runs also cost",
    ])
      expect(issue.answers[0]).toContain(words);
    const [parent, ...started] = await world.runs(repo);
    const children = started.toSorted((a, b) => a.run.preset.localeCompare(b.run.preset));
    expect(children.map(({ run, ending }) => [run.preset, run.parent, ending.kind])).toEqual(
      ["explore", "general", "research"].map((preset) => [preset, parent.run.id, "answered"]),
    );
    expect(new Set(parent.get(childrenFact).map(({ id }) => id))).toEqual(
      new Set(children.map(({ run }) => run.id)),
    );
    expect(children.every(({ run: { budget } }) => budget.dollars <= 1 && budget.minutes < 30)).toBe(true);
    expect([repo.threads.length, spendOf(parent).turns]).toEqual([1, 4]);

    const { results } = world.model.calls.findLast(isConductor);
    expect(results.slice(3, 5).map(({ text }) => text)).toEqual([
      expect.stringContaining(`already, as ${children[0].run.id}`),
      expect.stringMatching(/^Refused: 3 children are working/),
    ]);
    const first = (task) => world.model.calls.find((call) => !isConductor(call) && taskOf(call) === task);
    expect(first("issues").prompt).toMatch(/You start from the text of[^]*My plan has three parts/);
    expect(first("code").prompt).toContain("You start fresh");
    expect(first("code").prompt).not.toContain("My plan");
  });
});

describe("a conductor", () => {
  const world = useWorld();

  test("can write to a working child, and ask how it stands", async () => {
    const reading = held({ text: "Reading the cart.", ...use("github_file", { path: "src/cart.js" }) });
    world.model.script = cast(
      steps(
        { calls: [spawn("general", "look")] },
        async ({ last }) => {
          await reading.reached;
          return {
            calls: [{ name: "send_to_run", args: { id: idIn(last), message: "Count the tests too." } }],
          };
        },
        use("list_runs"),
        () => {
          reading.release();
          return use("await_runs");
        },
        ({ results: [started] }) => ({
          calls: [
            { name: "get_run_status", args: { id: idIn(started) } },
            { name: "send_to_run", args: { id: idIn(started), message: "Too late." } },
            { name: "get_run_status", args: { id: "0123456789abcdef" } },
          ],
        }),
        "Done.",
      ),
      { look: steps(reading, ({ prompt }) => `I was told: ${take(prompt, /Count .*/)}`) },
    );
    const issue = world.github.createRepo().openIssue();
    issue.comment("@switchboard agent:conductor explain TRACE-123");
    await world.idle();
    expect((await reading.reached).prompt).toContain("TRACE-123");

    const heard = expect.stringMatching(
      /has answered: 2 turns[^]*I was told: Count the tests too[^]*was read/,
    );
    expect(
      world.model.calls
        .at(-1)
        .results.slice(1)
        .map(({ text }) => text),
    ).toEqual([
      "Sent.",
      expect.stringMatching(/\(general\) is working.*"look"\n.*your message to/),
      heard,
      heard,
      expect.stringContaining("has ended"),
      expect.stringContaining("has no child"),
    ]);
    expect(issue.answers).toEqual([expect.stringMatching(/^Done\./)]);
  });

  test("hears a follow-up while it waits, and its children stop with it", async () => {
    const working = held("Never heard.");
    world.model.script = cast(
      steps({ calls: [spawn("general", "look")] }, use("await_runs"), use("await_runs"), "I got no further."),
      { look: working },
    );
    const repo = world.github.createRepo();
    const issue = repo.openIssue({ body: "@switchboard agent:conductor look" });
    await working.reached;
    await untilWaiting(world, repo);
    issue.comment("@switchboard mind the tests");
    await untilWaiting(world, repo, 2);
    expect(world.model.calls.findLast(isConductor).prompt).toContain("mind the tests");
    issue.comment("@switchboard stop");
    await world.idle();

    expect((await world.runs(repo)).map(({ ending }) => ending.kind)).toEqual([
      "stopped",
      "stopped",
      "steered",
    ]);
    expect(issue.answers).toEqual([expect.stringMatching(/^\*\*Stopped by[^]*I got no further/)]);
  });

  test("cannot spend what it has given to its children", async () => {
    const costly = { usage: { input: 300_000 } };
    const working = held("Never heard.");
    world.model.script = cast(
      steps(
        { calls: ["a", "b", "c"].map((task) => spawn("general", task)) },
        { ...use("list_runs"), ...costly },
        "I ran out.",
      ),
      { a: working, b: working, c: working },
    );
    const repo = world.github.createRepo();
    repo.openIssue({ body: "@switchboard agent:conductor budget:$1 look" });
    await world.idle();
    expect((await world.runs(repo))[0].ending).toMatchObject({ kind: "limit", limit: "cost" });
  });
});
