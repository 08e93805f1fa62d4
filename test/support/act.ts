import { cpSync, existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { parse, stringify } from "yaml";
import { ourBot } from "../world/github/people.ts";
import { MODEL_KEY } from "../world/model/model.ts";
import { FOR_TESTS, ROOT } from "./cli.ts";

function put(path, text) {
  mkdirSync(join(path, ".."), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
}

/** The Action as a runner downloads it, and a stand-in for actions/cache that restores this checkout's dependencies. */
function layOut(dir) {
  for (const part of [
    "actions",
    "app",
    "harness",
    "proxy",
    "queue",
    "script",
    "app.yml",
    "package.json",
    "package-lock.json",
  ])
    cpSync(join(ROOT, part), join(dir, "switchboard", part), { recursive: true });
  const composite = (run) =>
    stringify({
      inputs: { path: {}, key: {} },
      runs: { using: "composite", steps: [{ shell: "bash", run, env: { PATHS: "${{ inputs.path }}" } }] },
    });
  put(
    join(dir, "cache/restore/action.yml"),
    composite(
      `echo cache restored; ln -sfn "${realpathSync(join(ROOT, "node_modules"))}" "$(head -1 <<<"$PATHS")"`,
    ),
  );
  put(join(dir, "cache/save/action.yml"), composite("echo cache saved"));
  // Nothing may reinstall what that link leads to.
  put(join(dir, "bin/npm"), "#!/bin/sh\nexit 1\n");
}

/** The payload of the last webhook of that name, as a workflow gets it. */
export async function lastEvent({ github: { webhooks } }, name) {
  await webhooks.sent();
  const { installation: _, ...payload } = JSON.parse(
    webhooks.deliveries.findLast(({ event }) => event === name).body,
  );
  return payload;
}

/** Runs an example workflow on this machine. `inputs` are added to its Switchboard step, and `before` go ahead of it. */
export function act(
  world,
  repo,
  example,
  event,
  payload,
  { inputs = {}, before = [], key = MODEL_KEY } = {},
) {
  const dir = join(world.dir, "act");
  if (!existsSync(dir)) layOut(dir);
  const home = join(dir, String(world.github.nextId()));
  const workflow = parse(readFileSync(join(ROOT, `actions/examples/${example}.yml`), "utf8"));
  const [job] = Object.values(workflow.jobs);
  // GitHub has this key, and act does not know it yet.
  delete job.concurrency.queue;
  // Whatever its token, the stand-in posts as the app.
  Object.assign(job.steps[0], {
    id: "switchboard",
    with: { ...job.steps[0].with, bot_name: ourBot.login, ...inputs },
  });
  const showOutputs = {
    if: "always()",
    run: 'echo "outputs: $(tr -d "\\n" <<<"$ALL")"',
    env: { ALL: "${{ toJSON(steps.switchboard.outputs) }}" },
  };
  job.steps = [...before, ...job.steps, showOutputs];
  put(join(home, "workflow.yml"), stringify(workflow));
  put(join(home, "event.json"), JSON.stringify(payload));
  put(
    join(home, "operator.yml"),
    stringify({ providers: { anthropic: { baseUrl: world.model.url } }, settleSeconds: 0 }),
  );
  mkdirSync(join(home, "work"));

  const granted = Object.entries(job.permissions).map(([name, level]) => [name.replace("-", "_"), level]);
  const { token } = world.github.mintToken({
    repository_ids: [repo.id],
    permissions: { metadata: "read", ...Object.fromEntries(granted) },
  });
  const { url } = world.github;
  const env = {
    GITHUB_REPOSITORY: `acme/${repo.name}`,
    GITHUB_SERVER_URL: url,
    GITHUB_API_URL: url,
    SWITCHBOARD_CONFIG: join(home, "operator.yml"),
    ...FOR_TESTS,
  };
  const args = [
    [
      event,
      "-W",
      join(home, "workflow.yml"),
      "-e",
      join(home, "event.json"),
      "--actor",
      payload.sender?.login ?? "a-writer",
    ],
    [
      "-P",
      "ubuntu-latest=-self-hosted",
      "--action-offline-mode",
      "--no-cache-server",
      "--container-daemon-socket",
      "-",
    ],
    [
      "--cache-server-addr",
      "127.0.0.1",
      "--artifact-server-addr",
      "127.0.0.1",
      "--github-instance",
      new URL(url).host,
    ],
    [
      "--local-repository",
      `your-org/switchboard@v1=${dir}/switchboard`,
      "--local-repository",
      `actions/cache@v5=${dir}/cache`,
    ],
    ["-s", `GITHUB_TOKEN=${token}`, ...(key ? ["-s", `ANTHROPIC_API_KEY=${key}`] : [])],
    Object.entries(env).flatMap(([name, value = ""]) => ["--env", `${name}=${value}`]),
  ];
  const running = execa("act", args.flat(), {
    cwd: join(home, "work"),
    env: {
      PATH: `${dir}/bin:${process.env.PATH}`,
      HOME: process.env.HOME,
      XDG_CACHE_HOME: join(home, "cache"),
      XDG_CONFIG_HOME: join(home, "config"),
      ACT_DISABLE_VERSION_CHECK: "1",
      DOCKER_HOST: `unix://${home}/none.sock`,
      all_proxy: "http://127.0.0.1:1",
      no_proxy: "127.0.0.1",
    },
    extendEnv: false,
    stdin: "ignore",
    all: true,
    reject: false,
  });
  return running.then(({ exitCode, all }) => ({
    exitCode,
    log: all,
    token,
    outputs: JSON.parse(/outputs: (\{.*\})/.exec(all)?.[1] ?? JSON.stringify({ all })),
  }));
}
