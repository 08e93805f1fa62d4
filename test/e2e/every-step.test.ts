import { expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { bash, steps, use, verdict } from "../world/model/scripts.ts";

const BATCH = 12;
const world = useWorld({
  roles: ["app"],
  config: { sandbox: { concurrency: BATCH + 1 }, budget: { personPerDay: 1000 } },
});

const script = steps(
  bash("echo once >> effects && git add -A && git commit -qm 'Add effects'"),
  {
    calls: [
      ...use("publish_branch").calls,
      ...use("submit_pr_description", { title: "Add effects", summary: "One line." }).calls,
    ],
  },
  "Done.",
);

/** A command that was recorded but had not reached the box is answered as interrupted, and a model then asks again. */
function coding(call) {
  const interrupted = call.results.filter(({ text }) => text.startsWith("Interrupted")).length;
  return script({ ...call, turn: call.turn - interrupted });
}

/** What the people in the repository see. */
function outcome({ repo, answers }) {
  const describe = ({ title, head, body }) => [
    title,
    body.includes("One line."),
    repo.bare.read(head, "effects"),
    repo.bare.git(["log", "--format=%s", `main..${head}`]),
  ];
  return {
    pulls: repo.pulls.map(describe),
    branches: Object.keys(repo.bare.branches()).length,
    answers: answers.map((body) => /^Opened[^]*Done\./.test(body)),
  };
}

test("whichever durable step of a coding run its worker is killed at, the same pull request results", async () => {
  world.model.script = (call) => (call.tools.includes("submit_verdict") ? verdict()(call) : coding(call));
  const issues = [];
  // Until a run gets to its end before its step comes.
  for (let frozen = 0; frozen === issues.length;) {
    const victim = await world.spawn("worker", { env: { TEST_FREEZE: "1" } });
    for (let count = 0; count < BATCH; count++) {
      issues.push(
        world.github
          .createRepo()
          .openIssue({ title: `Freeze at ${issues.length + 1}`, body: "@switchboard agent:coding do it" }),
      );
    }
    const isFrozen = (index) => world.log.includes(`Frozen at ${index + 1}.`);
    const hasAnswer = ({ answers }) => answers.some((body) => body.includes("Done."));
    await eventually(
      () => issues.every((issue, index) => isFrozen(index) || hasAnswer(issue)),
      () => victim.log,
      120_000,
    );
    frozen = issues.filter((_, index) => isFrozen(index)).length;
    await victim.stop("SIGKILL");
    await world.expireLeases();
    const successor = await world.spawn("worker");
    await world.idle(120_000);
    await successor.stop();
  }

  expect(issues.length).toBeGreaterThan(30);
  const expected = {
    pulls: [["Add effects", true, "once\n", "Add effects\n"]],
    branches: 2,
    answers: [true],
  };
  expect(Object.fromEntries(issues.map((issue) => [issue.title, outcome(issue)]))).toEqual(
    Object.fromEntries(issues.map(({ title }) => [title, expected])),
  );
}, 400_000);
