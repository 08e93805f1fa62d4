import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { beforeEach, expect, test } from "@jest/globals";
import { onEachBackend, useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { ourBot } from "../world/github/people.ts";
import { DISCOUNT, ORDER, QUESTION, sampleScript } from "../world/sample-script.ts";

onEachBackend((backend) => {
  const world = useWorld({ backend });
  beforeEach(() => void (world.model.script = sampleScript));

  test("a question gets a reaction, and then one comment with the answer", async () => {
    const issue = world.github.createRepo().openIssue({ title: "The cart test fails" });
    const question = issue.comment(QUESTION);
    await world.idle();

    expect(issue.reactions).toEqual([{ on: question.id, content: "eyes", user: ourBot }]);
    expect(issue.answers).toEqual([expect.stringMatching(/^The loop at `src\/cart.js:4`.*`100 !== 600`/)]);
    const writes = world.github.calls.filter(
      ({ method, operation }) => method === "POST" && !/^(git|apps)/.test(operation),
    );
    expect(writes.map(({ operation }) => operation)).toEqual([
      "reactions/create-for-issue-comment",
      "issues/create-comment",
    ]);
    await eventually(() => world.boxes.length === 0);
  });

  test("a pull request gets one review at its head, with inline comments and a check", async () => {
    const pull = world.github.createRepo().openPull({ files: DISCOUNT });
    await world.idle();

    expect(pull.reviews).toMatchObject([
      { commit_id: pull.head, state: "COMMENTED", body: expect.stringMatching(/^Changes requested: /) },
    ]);
    expect(pull.reviewComments).toMatchObject([
      { path: "src/discount.js", line: 3, body: expect.stringContaining("```suggestion\n") },
    ]);
    expect(pull.checks).toMatchObject([
      { name: "Switchboard review", status: "completed", conclusion: "failure" },
    ]);
    expect(pull.comments).toEqual([]);
    expect(world.model.calls).toHaveLength(1);
  });

  test("an order on an issue becomes a described pull request whose tests pass", async () => {
    const repo = world.github.createRepo();
    const { main } = repo.bare.branches();
    const issue = repo.openIssue({ body: ORDER });
    await world.idle();

    const [pull, ...others] = repo.pulls;
    expect(others).toEqual([]);
    expect(pull).toMatchObject({
      title: "Count the first line of a cart",
      base: "main",
      branch: expect.stringMatching(/^switchboard\/1-/),
    });
    expect(pull.body).toMatch(/Closes #1\.[^]*lost its first line[^]*`node --test.*exit code 0/);
    expect(issue.answers).toEqual([expect.stringContaining(`Opened ${pull.url}`)]);
    expect(repo.bare.branches()).toEqual({ main, [pull.branch]: pull.head });
    expect(repo.bare.git(["log", "--format=%an %P", `main..${pull.head}`])).toBe(`${ourBot.login} ${main}\n`);

    const clone = join(world.dir, `clone-${repo.id}`);
    execFileSync("git", ["clone", "--quiet", "--branch", pull.branch, repo.bare.dir, clone]);
    expect(execFileSync(process.execPath, ["--test"], { cwd: clone }).toString()).toContain("pass 1");
  });

  test("an order on a pull request becomes commits on its branch", async () => {
    const repo = world.github.createRepo();
    const pull = repo.openPull({ files: { "README.md": "A shop.\n" }, branch: "docs", quietly: true });
    const before = pull.head;
    pull.comment(ORDER);
    await world.idle();

    expect(repo.bare.git(["rev-parse", "docs^"]).trim()).toBe(before);
    expect(repo.bare.read("docs", "src/cart.js")).toContain("index = 0");
    expect(Object.keys(repo.bare.branches())).toEqual(["docs", "main"]);
    expect(pull.answers).toEqual([expect.stringContaining(`Pushed ${pull.head} to \`docs\``)]);
  });
});
