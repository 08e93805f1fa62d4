import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { execa } from "execa";
import { cli, ROOT } from "../support/cli.ts";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";

const world = useWorld({ roles: [] });
const switchboard = (args, env) => cli(args, env, world.dir);

test("with nothing set it names all that is missing, and how to get it", async () => {
  const { exitCode, stderr } = await switchboard(["worker"], { PATH: process.env.PATH });
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(
    /^APP_ID is not set\. .+\nPRIVATE_KEY is not set\. .+\nNo model key .+ANTHROPIC_API_KEY.+\nSWITCHBOARD_REDIS_URL .+$/,
  );
});

test("a bad config stops it with the file, line, key and reason", async () => {
  const env = world.environment();
  writeFileSync(env.SWITCHBOARD_CONFIG, "sandbox:\n  backend: podman\n");
  const { exitCode, stderr } = await switchboard(["up"], env);
  expect([exitCode, stderr]).toEqual([
    2,
    expect.stringContaining(`${env.SWITCHBOARD_CONFIG}:2: sandbox.backend: Invalid option`),
  ]);
});

test("wrong credentials, or no working sandbox, stop it before it takes any work", async () => {
  expect((await switchboard(["up"], world.environment({ env: { APP_ID: "1" } }))).stderr).toContain(
    "Check APP_ID",
  );
  const noDocker = world.environment({
    backend: "docker",
    env: { DOCKER_HOST: `unix://${world.dir}/none.sock` },
  });
  expect(await switchboard(["up"], noDocker)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("No sandbox works here"),
  });
});

test("without a Redis URL, up brings its own, answers a mention, and takes it down on SIGTERM", async () => {
  const env = world.environment({ host: "own", env: { SWITCHBOARD_REDIS_URL: "" } });
  const running = switchboard(["up"], env);
  let log = "";
  running.stderr.on("data", (chunk) => (log += chunk));
  world.github.webhooks.target = await eventually(
    () => /"url":"([^"]+)"/.exec(log)?.[1],
    () => log,
  );
  world.model.script = () => "Because.";
  const issue = world.github.createRepo().openIssue({ body: "@switchboard agent:explore why?" });
  await eventually(() => issue.answers.length > 0);

  running.kill("SIGTERM");
  expect((await running).exitCode).toBe(0);
  const redis = join(env.SWITCHBOARD_DATA_DIR, "redis");
  expect(["appendonlydir", "redis.sock"].map((name) => existsSync(join(redis, name)))).toEqual([true, false]);
});

test("the demo plays the three flows and says that its model is scripted", async () => {
  const env = { PATH: process.env.PATH, TEST_RUNTIME_DIR: process.env.TEST_RUNTIME_DIR };
  const { stdout } = await execa(process.execPath, [join(ROOT, "test/demo/demo.ts")], {
    env,
    extendEnv: false,
  });
  expect(stdout).toMatch(
    /scripted[^]*src\/cart\.js:4[^]*Changes requested:[^]*Count the first line of a cart[^]*\+.*index = 0/,
  );
});
