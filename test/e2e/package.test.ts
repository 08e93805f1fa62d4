import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { execa } from "execa";
import { FOR_TESTS, ROOT, watch } from "../support/cli.ts";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { DISCOUNT, QUESTION, sampleScript } from "../world/sample-script.ts";

/** The machine's own Node, not the one that npm scripts get. */
const PATH = process.env.PATH.split(":")
  .filter((dir) => !dir.includes("node_modules"))
  .join(":");

// These download the dependencies, so only .ci/run asks for them.
(process.env.TEST_PACKAGE ? describe : describe.skip)("installed outside the checkout", () => {
  const world = useWorld({ roles: [] });
  /** The tarball that npm makes, and then installs, for a directory or a git URL. */
  async function pack(source) {
    const dir = join(world.dir, String(world.github.nextId()));
    mkdirSync(dir);
    return join(dir, (await execa("npm", ["pack", "--silent", source], { cwd: dir })).stdout);
  }
  const fromGit = async () =>
    pack(`git+file://${ROOT}#${(await execa("git", ["rev-parse", "HEAD"], { cwd: ROOT })).stdout}`);

  // An install takes a minute, so one stands for both.
  test("`npm pack` gives the same files as a git URL", async () => {
    const filesIn = async (tarball) =>
      (await execa("tar", ["-tzf", await tarball], { lines: true })).stdout.toSorted((a, b) =>
        a.localeCompare(b),
      );
    expect(await filesIn(pack(ROOT))).toEqual(await filesIn(fromGit()));
  });

  test("it answers a mention, serves its pages and reviews a working tree", async () => {
    const prefix = join(world.dir, String(world.github.nextId()));
    mkdirSync(prefix);
    const flags = [
      "--global",
      "--prefix",
      prefix,
      "--ignore-scripts",
      "--prefer-offline",
      "--no-audit",
      "--no-fund",
    ];
    await execa("npm", ["install", ...flags, await fromGit()], { cwd: prefix, env: { PATH } });
    const env = world.environment({
      env: { ...FOR_TESTS, NODE_OPTIONS: "", PATH, SWITCHBOARD_REDIS_URL: "" },
    });
    const switchboard = (args, cwd = prefix) =>
      execa(join(prefix, "bin/switchboard"), args, { cwd, env, extendEnv: false, reject: false });
    world.model.script = sampleScript;

    {
      await using parts = new AsyncDisposableStack();
      const running = switchboard(["up"]);
      parts.defer(() => (running.kill(), running));
      const url = (world.github.webhooks.target = await watch(running.stderr)(/"url":"([^"]+)"/));
      const issue = world.github.createRepo().openIssue({ body: QUESTION });
      expect(await eventually(() => issue.answers[0])).toContain("src/cart.js:4");
      expect((await fetch(`${url}/assets/base.css`)).status).toBe(200);
    }

    const project = join(prefix, "project");
    cpSync(join(ROOT, "test/world/sample"), project, { recursive: true });
    await execa(
      "sh",
      [
        "-ec",
        "git init -qb main; git add .; git -c user.name=A -c user.email=a@example.com commit -qm Start",
      ],
      { cwd: project },
    );
    writeFileSync(join(project, "src/discount.js"), DISCOUNT["src/discount.js"]);
    expect(await switchboard(["review"], project)).toMatchObject({
      exitCode: 1,
      stdout: expect.stringContaining("src/discount.js:3"),
    });
  }, 300_000);
});
