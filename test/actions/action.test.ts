import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@jest/globals";
import { execa } from "execa";
import { parse } from "yaml";
import { act, lastEvent } from "../support/act.ts";
import { ROOT } from "../support/cli.ts";
import { testWith } from "../support/programs.ts";
import { useWorld } from "../support/use-world.ts";
import { stranger } from "../world/github/people.ts";
import { MODEL_KEY } from "../world/model/model.ts";
import { bash, held, steps, take } from "../world/model/scripts.ts";
import { DISCOUNT, QUESTION, sampleScript } from "../world/sample-script.ts";

const world = useWorld({ roles: [] });
const newerThanActionlint = ["-ignore", 'unexpected key "queue" for "concurrency"'];
const withAct = testWith("act");
/** Without the footer and the markers, which name the run. */
const wording = ({ body }) => body.replaceAll(/<sub>.*<\/sub>|<!--[^]*?-->/g, "").trim();

testWith("actionlint")(
  "the examples pass actionlint, and no shell line of the Action holds an expression",
  async () => {
    const examples = globSync(join(ROOT, "actions/examples/*.yml"));
    expect(await execa("actionlint", [...newerThanActionlint, ...examples], { reject: false })).toMatchObject(
      { exitCode: 0, stdout: "" },
    );
    const { runs } = parse(readFileSync(join(ROOT, "actions/action.yml"), "utf8"));
    expect(runs.steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
  },
);

withAct(
  "a mention and a push get the posts that the app makes, and a second push repeats nothing",
  async () => {
    world.model.script = sampleScript;
    const open = (repo) => ({
      repo,
      issue: repo.openIssue({ body: QUESTION }),
      pull: repo.openPull({ files: DISCOUNT }),
    });
    const posts = ({ issue, pull }) => [
      issue.reactions.map(({ content }) => content),
      ...[issue.comments, pull.comments, pull.reviews, pull.reviewComments].map((list) => list.map(wording)),
      pull.checks.map(({ name, conclusion }) => [name, conclusion]),
    ];
    const app = await world.spawn();
    const theirs = open(world.github.createRepo());
    await world.idle();
    await app.stop();

    const ours = open(world.github.createRepo());
    const [asked, opened] = [await lastEvent(world, "issues"), await lastEvent(world, "pull_request")];
    const failing = { inputs: { fail_on_changes_requested: true } };
    const [mention, review] = await Promise.all([
      act(world, ours.repo, "mention", "issues", asked),
      act(world, ours.repo, "review", "pull_request", opened, failing),
    ]);
    expect(mention).toMatchObject({
      exitCode: 0,
      outputs: { conclusion: "success", run_id: expect.stringMatching(/^\w{16}$/) },
    });
    expect(review).toMatchObject({
      exitCode: 1,
      outputs: { conclusion: "success", verdict: "request_changes" },
    });
    expect([Number(review.outputs.cost) > 0, review.log.includes("cache saved")]).toEqual([true, true]);
    expect(posts(ours)).toEqual(posts(theirs));

    ours.repo.push({ "src/later.js": "// pushed later\n" }, { branch: ours.pull.branch });
    const again = await act(
      world,
      ours.repo,
      "review",
      "pull_request",
      await lastEvent(world, "pull_request"),
    );
    const { prompt } = world.model.calls.at(-1);
    expect([prompt.includes("// pushed later"), prompt.includes("is from 0 to 100")]).toEqual([true, false]);
    expect([again.outputs.verdict, ours.pull.reviewComments.length]).toEqual(["request_changes", 1]);
  },
  180_000,
);

withAct(
  "the nightly job opens a pull request as an app, with the job's tools in the box and none of its secrets",
  async () => {
    const repo = world.github.createRepo();
    const before = [
      {
        run: `mkdir -p "$RUNNER_TOOL_CACHE/greet/bin" && cd "$RUNNER_TOOL_CACHE/greet/bin"
      printf '#!/bin/sh\\necho from the tool chain' > greet && chmod -R a+rx .. && pwd >> "$GITHUB_PATH"
      echo checkout-token | tee "$GITHUB_WORKSPACE/config" > "$RUNNER_TEMP/git-credentials.config"
      printf '%s\\n' "$GITHUB_WORKSPACE" "$RUNNER_TEMP" >> "$GITHUB_PATH"`,
      },
    ];
    const coding = steps(
      {
        text: "::error::forged",
        ...bash(`greet; env; cat /proc/*/environ; find ${world.dir} -type f -size -2 -exec cat {} +`),
      },
      bash("echo mended > NOTES.md && git add . && git commit -qm Mend"),
      {
        calls: [
          { name: "publish_branch", args: {} },
          { name: "submit_pr_description", args: { title: "Mend", summary: "Mended." } },
        ],
      },
      "Done.",
    );
    world.model.script = (call) =>
      call.tools.includes("submit_verdict") ? sampleScript(call) : coding(call);
    const inputs = { app_id: world.github.appId, private_key: world.github.privateKey };
    const { outputs, token, log } = await act(
      world,
      repo,
      "nightly",
      "schedule",
      { schedule: "17 3 * * *" },
      { before, inputs },
    );

    expect(outputs).toMatchObject({
      conclusion: "success",
      pull_request_url: `${repo.url}/pull/1`,
      branch: repo.pulls[0]?.branch,
    });
    expect([repo.bare.read(outputs.branch, "NOTES.md"), repo.pulls[0].body.includes("#0")]).toEqual([
      "mended\n",
      false,
    ]);
    const seen = world.model.calls[1].last.text;
    expect(seen).toContain("from the tool chain");
    for (const secret of [token, MODEL_KEY, "checkout-token", "PRIVATE KEY", "[redacted]"])
      expect(seen).not.toContain(secret);
    expect(log).toContain(`Summary - Opened ${repo.url}/pull/1`);
    expect(log).toMatch(/::stop-commands::[^]*forged/);
  },
  120_000,
);

withAct(
  "a fork's pull_request says why it cannot run before installing anything, and pull_request_target saves no cache",
  async () => {
    const repo = world.github.createRepo({
      "README.md": "",
      ".github/switchboard.yml": "review: { forks: true }",
    });
    const pull = repo.openPull({ files: DISCOUNT, fork: true, by: stranger });
    const payload = await lastEvent(world, "pull_request");
    const powerless = await act(world, repo, "review", "pull_request", payload, { key: "" });
    expect(powerless).toMatchObject({
      exitCode: 0,
      outputs: { conclusion: "skipped" },
      log: expect.stringContaining("no secrets and a read-only token"),
    });
    expect(powerless.log).not.toContain("| cache restored");

    world.model.script = sampleScript;
    const { log, outputs } = await act(world, repo, "fork-review", "pull_request_target", payload);
    expect([
      outputs.verdict,
      pull.reviews.length,
      log.includes("| cache restored"),
      log.includes("| cache saved"),
    ]).toEqual(["request_changes", 1, true, false]);
  },
  120_000,
);

withAct(
  "cancelling the job ends the run and its check",
  async () => {
    const repo = world.github.createRepo();
    const pull = repo.openPull({ files: DISCOUNT });
    const thinking = held("Too late.");
    world.model.script = thinking;
    // act kills a cancelled step outright. A runner sends SIGINT to the step's process, as this does.
    const pidFile = join(world.dir, "step.pid");
    const before = [
      {
        run: `echo '[ -z "$INPUT_BOT_NAME" ] || { echo $$ > ${pidFile}; unset BASH_ENV; }' > "$RUNNER_TEMP/note" && echo "BASH_ENV=$RUNNER_TEMP/note" >> "$GITHUB_ENV"`,
      },
    ];
    const running = act(world, repo, "review", "pull_request", await lastEvent(world, "pull_request"), {
      before,
    });
    await thinking.reached;
    process.kill(Number(take(readFileSync(pidFile, "utf8"), /\d+/)), "SIGINT");
    expect((await running).outputs.conclusion).toBe("cancelled");
    expect(pull.checks).toMatchObject([{ status: "completed", conclusion: "action_required" }]);
  },
  120_000,
);
