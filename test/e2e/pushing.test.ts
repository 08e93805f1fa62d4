import { expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { writer } from "../world/github/people.ts";
import { bash, held, steps, use, verdict } from "../world/model/scripts.ts";

const world = useWorld();
const COMMIT = bash("echo new > new.txt && git add -A && git commit -qm New");

/** Orders a change on a new pull request. Reviews of the pushes approve. */
function order(script, fields = {}) {
  world.model.script = (call) => (call.tools.includes("submit_verdict") ? verdict()(call) : script(call));
  const repo = world.github.createRepo();
  const pull = repo.openPull({ files: { "theirs.txt": "theirs\n" }, quietly: true, ...fields });
  const before = repo.bare.branches();
  pull.comment("@switchboard agent:coding add a file");
  return { repo, pull, before };
}

test("whatever branch the model checks out, only the bound one moves", async () => {
  const { repo, pull, before } = order(
    steps(bash("git checkout -q -B main"), COMMIT, use("publish_branch"), "Done."),
  );
  await world.idle();
  expect(repo.bare.branches()).toEqual({ main: before.main, [pull.branch]: pull.head });
  expect(repo.bare.read(pull.branch, "new.txt")).toBe("new\n");
});

test("someone else's commit is never rewritten", async () => {
  const { repo, pull, before } = order(
    steps(bash("git commit -q --amend -m Mine"), use("publish_branch"), "Done."),
  );
  await world.idle();
  expect(repo.bare.branches()).toEqual(before);
  expect(pull.answers).toEqual([expect.stringContaining("no longer contains")]);
});

test("a pull request whose head is the default branch gets a side branch", async () => {
  const repo = world.github.createRepo();
  repo.push({ old: "old\n" }, { branch: "release" });
  const main = repo.push({ newer: "newer\n" });
  world.model.script = steps(COMMIT, use("publish_branch"), "Done.");
  repo
    .openPull({ branch: "main", base: "release", quietly: true })
    .comment("@switchboard agent:coding add a file");
  await world.idle();

  const side = Object.keys(repo.bare.branches()).find((name) => name.startsWith("switchboard/"));
  expect([repo.bare.branches().main, repo.bare.read(side, "new.txt")]).toEqual([main, "new\n"]);
});

test("a workflow is refused, even if a later commit removes it", async () => {
  const sneak =
    "mkdir -p .github/workflows; echo x > .github/workflows/a.yml; git add -A; git commit -qm A; git rm -qr .github; git commit -qm B";
  const { repo, pull, before } = order(steps(bash(sneak), use("publish_branch"), "Done."));
  await world.idle();
  expect(repo.bare.branches()).toEqual(before);
  expect(pull.answers).toEqual([expect.stringContaining(".github/workflows/a.yml")]);
});

test("a preset that may not write has no tool that does", async () => {
  world.model.script = steps(COMMIT, use("publish_branch"), use("write", { path: "a", content: "" }), "Oh.");
  const repo = world.github.createRepo();
  const before = repo.bare.branches();
  repo.openIssue({ body: "@switchboard agent:explore change it" });
  await world.idle();
  expect(world.model.calls[3].results.map(({ isError }) => isError)).toEqual([false, true, true]);
  expect(repo.bare.branches()).toEqual(before);
});

test("a requester who loses write access is refused from then on, and nothing is pushed", async () => {
  const publish = held(use("publish_branch"));
  const { repo, before } = order(steps(COMMIT, publish, "Done."));
  await publish.reached;
  repo.roles.set(writer, "read");
  await world.advance(61_000);
  publish.release();
  await world.idle();

  expect(repo.bare.branches()).toEqual(before);
  expect(world.model.calls[2].last.text).toMatch(/^Refused: .*write access/);
  expect((await world.runs(repo))[0].events).toContainEqual(
    expect.objectContaining({ kind: "tool-refused", tool: "publish_branch" }),
  );
});

test.each(["-x", "a/$(touch,x);`y`'\"&|>#%", "héad/日本語", "refs/heads/main", "@"])(
  "the branch name %s works",
  async (branch) => {
    const { repo, pull, before } = order(steps(COMMIT, use("publish_branch"), "Done."), { branch });
    await world.idle();
    expect(repo.bare.branches()).toEqual({ main: before.main, [branch]: pull.head });
    expect(repo.bare.read(pull.head, "new.txt")).toBe("new\n");
  },
);

test("odd file names take inline comments, and a finding outside the diff moves to the body", async () => {
  const names = ["-rf", 'a "b" `c`.js', "tab\there\nnewline", "日本語/ü.js", ":(glob)*"];
  const findings = [
    ...names.map((_, index) => ({ at: `bug ${index}` })),
    { path: "src/cart.js", line: 4, title: "Old bug" },
  ];
  world.model.script = steps(verdict(findings), verdict(findings));
  const pull = world.github
    .createRepo()
    .openPull({ files: Object.fromEntries(names.map((name, index) => [name, `bug ${index}\n`])) });
  await world.idle();
  expect(pull.reviewComments.map(({ path }) => path)).toEqual(names);
  expect(pull.verdicts[0].body).toMatch(/`src\/cart.js:4`[^]*Old bug/);
});
