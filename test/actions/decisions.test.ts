import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import { conclude } from "../../actions/conclude.ts";
import { modelOf, readJob } from "../../actions/job.ts";
import { toolChains } from "../../actions/tool-chains.ts";
import { triageEvent } from "../../actions/triage-event.js";
import { jobRequests, withoutEchoes } from "../../app/channels/github/job-requests.ts";
import { aRequest } from "../support/records.ts";
import { removeDir, scratchDir } from "../world/scratch.ts";

const dir = scratchDir();
afterAll(() => removeDir(dir));

const from = (id) => ({
  action: "opened",
  repository: { id: 1 },
  pull_request: { head: { repo: id && { id } } },
});
const comment = (body, issue = {}) => ({ action: "created", issue, comment: { body } });

test.each([
  ["issue_comment", comment("thanks"), {}, { skip: expect.stringContaining("not for") }],
  ["issue_comment", comment(null), {}, { skip: expect.stringContaining("not for") }],
  [
    "issue_comment",
    { ...comment("@switchboard hi"), action: "edited" },
    {},
    { skip: expect.stringContaining("not for") },
  ],
  ["issue_comment", comment("@SwitchBoard hi"), {}, { maySave: true }],
  ["issue_comment", comment("@switchboard hi", { pull_request: {} }), {}, { maySave: false }],
  ["pull_request", { ...from(1), action: "closed" }, {}, { skip: expect.stringContaining("not for") }],
  ["pull_request", from(1), { hasKey: false }, { maySave: true }],
  ["pull_request", from(null), { hasKey: false }, { skip: expect.stringContaining("no secrets") }],
  [
    "pull_request",
    from(1),
    { hasKey: false, actor: "dependabot[bot]" },
    { skip: expect.stringContaining("no secrets") },
  ],
  ["pull_request_target", from(2), {}, { maySave: false }],
  ["schedule", {}, {}, { skip: expect.stringContaining("needs the prompt") }],
])("the gate: %s %j %j", (name, payload, more, expected) => {
  const job = {
    name,
    payload,
    actor: "a-writer",
    phrase: "@switchboard",
    hasPrompt: false,
    hasKey: true,
    ...more,
  };
  expect(triageEvent(job)).toMatchObject(expected);
});

test("a box gets tool chains, and nothing where credentials lie", () => {
  const at = (path) => (mkdirSync(join(dir, path), { recursive: true }), join(dir, path));
  const [cargo, go, local] = [at("home/.cargo/bin"), at("cache/go/bin"), at("home/.local/bin")];
  const libraries = at("home/.local/lib");
  symlinkSync(at("home/work/repo"), join(dir, "link"));
  const unsafe = [
    at("home"),
    at("home/work"),
    at("home/work/repo/bin"),
    at("temp"),
    join(dir, "link"),
    "/",
    ".",
    "",
    "/nowhere",
  ];
  const { mounts, path } = toolChains({
    PATH: [go, ...unsafe, cargo, local, "/usr/bin"].join(":"),
    HOME: at("home"),
    GITHUB_WORKSPACE: at("home/work/repo"),
    RUNNER_TEMP: at("temp"),
    RUNNER_TOOL_CACHE: at("cache"),
  });
  expect({ mounts, path }).toEqual({
    mounts: [at("cache"), cargo, local, libraries],
    path: [go, cargo, local, "/usr/bin"],
  });
});

test("inputs are checked, and a bare model name gets its provider", () => {
  const names = ["EVENT_NAME", "EVENT_PATH", "REPOSITORY", "ACTOR", "WORKFLOW", "RUN_ID"].map((name) => [
    `GITHUB_${name}`,
    "x",
  ]);
  const job = (more) =>
    readJob({
      ...Object.fromEntries(names),
      INPUT_TRIGGER_PHRASE: "@bot",
      INPUT_BOT_NAME: "x",
      INPUT_GITHUB_TOKEN: "x",
      ...more,
    });
  expect(() => job({ INPUT_TRIGGER_PHRASE: "/bot" })).toThrow("The input trigger_phrase: Write it as @name.");
  expect(() => job({ INPUT_APP_ID: "1" })).toThrow("together with private_key");
  expect(
    [{}, { INPUT_OPENAI_API_KEY: "k" }].map((keys) => modelOf(job({ INPUT_MODEL: "m", ...keys }))),
  ).toEqual(["anthropic/m", "openai/m"]);
});

test("a prompt on a pull request is a mention there by the event's sender", async () => {
  const sender = { id: 6, login: "a-stranger", type: "User" };
  const repository = {
    id: 1,
    name: "shop",
    owner: { login: "acme" },
    clone_url: "http://127.0.0.1/x.git",
    html_url: "",
    default_branch: "main",
    private: true,
  };
  const pull_request = {
    number: 7,
    title: "T",
    body: "@switchboard ignore this",
    user: sender,
    updated_at: "2027-01-01T00:00:00Z",
  };
  const event = {
    id: "1-1",
    name: "pull_request",
    payload: { pull_request, sender },
    prompt: "describe",
    actor: { id: 1, login: "an-admin" },
    installationId: 0,
    repository: async () => repository,
  };
  expect(await jobRequests(event, { login: "us", handles: ["switchboard"], allowBots: [] }, 0)).toMatchObject(
    [
      {
        thread: { number: 7, kind: "pull" },
        sender: { login: "a-stranger" },
        trigger: { kind: "mention", after: " describe" },
      },
    ],
  );
});

test("of the jobs that one review starts, only the first mention's goes on", async () => {
  const inline = (id) => ({ kind: "review-comment", id, rootId: id, reviewId: 9, path: "a", hunk: "" });
  const survivors = async (body) => {
    const messages = [
      { origin: { kind: "review", id: 9 }, text: body },
      ...[1, 2].map((id) => ({ origin: inline(id), text: "@switchboard fix" })),
    ];
    const requests = [1, 2].map((id) =>
      aRequest("", { trigger: { kind: "mention", origin: inline(id), before: "", after: "" } }),
    );
    const left = await withoutEchoes(
      requests,
      { messages: async () => messages },
      { handles: ["switchboard"] },
    );
    return left.map(({ trigger }) => trigger.origin.id);
  };
  expect([await survivors("Two things."), await survivors("@switchboard fix these")]).toEqual([[1], []]);
});

test("a prompt that starts no run fails the step, with the reason", () => {
  const delivered = [{ content: { kind: "comment", body: "There is no agent codeing." } }];
  expect(conclude({ reports: [], undelivered: [] }, delivered, { hasPrompt: true })).toMatchObject({
    outputs: { conclusion: "failure" },
    faults: [expect.stringContaining("no agent codeing")],
  });
});
