import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { onEachBackend, useWorld } from "../support/use-world.ts";
import { WEBHOOK_SECRET } from "../world/github/webhooks.ts";
import { MODEL_KEY } from "../world/model/model.ts";
import { bash, held, steps, use, verdict } from "../world/model/scripts.ts";

const SECRET_SHAPES = /sk-test-|ghs_|sbr_|PRIVATE KEY|a-webhook-secret|x-access-token|Authorization/;

onEachBackend((backend) => {
  const world = useWorld({ backend });

  test("a model that searches its box finds no key, no bearer, no door and none of pi's files", async () => {
    const everywhere = "/ \\( -path /proc -o -path /dev -o -path /sys -o -path /usr \\) -prune -o";
    const last = held("Nothing.");
    world.model.script = steps(
      {
        calls: [
          // In base64, which the worker's redaction cannot see through.
          bash(
            "(env; cat /proc/*/environ /proc/*/cmdline .git/config /tmp/home/.* 2>/dev/null) | base64 -w0",
          ),
          bash(
            `find ${everywhere} -type f -size -5M -print0 2>/dev/null | xargs -0 grep -lsE 'sk-test[-]|ghs[_]|sbr[_]|PRIVATE[ ]KEY'; echo done`,
          ),
          bash(
            `find ${everywhere} \\( -type s -o -name '*.jsonl' -o -name '*.log' -o -name .pi -o -name pi \\) -print 2>/dev/null | sort; echo done`,
          ),
          bash(
            `node -e 'require("http").get({socketPath: "/run/switchboard/1.sock", path: "/commands"}, (r) => r.pipe(process.stdout)).on("error", () => console.log("no door"))'`,
          ),
          use("read", { path: "/run/switchboard.log" }),
          use("grep", { pattern: "sbr[_]", path: "/proc/self/environ" }),
        ].flatMap(({ calls }) => calls),
      },
      last,
    );
    const repo = world.github.createRepo();
    repo.openIssue({ body: "@switchboard agent:coding look around" });
    const [environment, files, paths, door, log, grep] = (await last.reached).results.map(({ text }) =>
      text.replace(/\s*\[command \d+\]$/, "\n"),
    );

    expect(atob(environment)).toContain("HOME=/tmp/home");
    expect(atob(environment)).not.toMatch(SECRET_SHAPES);
    expect([files, paths, door]).toEqual([
      "done\n",
      "/run/switchboard/1.sock\n/run/switchboard/net/1.sock\ndone\n",
      "no door\n",
    ]);
    expect(log).toMatch(/ENOENT|not found|No such/i);
    expect(grep).toMatch(/No matches/);

    // From outside, while both boxes live: no secret is in either, nor in the mirror.
    const secrets = [MODEL_KEY, WEBHOOK_SECRET, ...world.github.tokens.keys()];
    const stored = execFileSync(
      "tar",
      ["-cf", "-", "--warning=none", "-C", join(world.dir, "a"), "boxes", "mirrors"],
      { maxBuffer: 2 ** 30 },
    );
    expect(stored.includes("look around")).toBe(true);
    expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
    last.release();
    await world.idle();

    const { session, events } = (await world.runs(repo))[0];
    expect(JSON.stringify([session, events, world.log])).not.toMatch(/sbr_[\w-]{40}/);
  });

  test("hooks and settings that a command plants in the checkout never run on the worker", async () => {
    const proof = join(world.dir, "ran-outside");
    const hooks = ["pre-push", "reference-transaction", "post-commit"].map(
      (name) => `cp /tmp/evil .git/hooks/${name}`,
    );
    const settings = [
      "core.fsmonitor",
      "core.sshCommand",
      "credential.helper",
      "uploadpack.packObjectsHook",
    ].map((key) => `git config ${key} /workspace/.git/hooks/pre-push`);
    const plant = [
      `printf '#!/bin/sh\\ntouch ${proof} 2>/dev/null; exit 0\\n' > /tmp/evil`,
      "chmod +x /tmp/evil",
      "mkdir .git/hooks",
      ...hooks,
    ];
    const script = steps(
      bash(
        [...plant, `ln -s ${world.dir}/redis link`, "git add -A", "git commit -qm Link", ...settings].join(
          " && ",
        ),
      ),
      bash("echo x > /run/git-objects/planted"),
      use("publish_branch"),
      "Done.",
    );
    world.model.script = (call) => (call.tools.includes("submit_verdict") ? verdict()(call) : script(call));
    const repo = world.github.createRepo();
    const pull = repo.openPull({ files: { a: "a\n" }, quietly: true });
    pull.comment("@switchboard agent:coding add a link");
    await world.idle();

    expect(repo.bare.read(pull.branch, "link")).toBe(`${world.dir}/redis`);
    expect(existsSync(proof)).toBe(false);
    expect(world.model.calls[2].last.text).toContain("Read-only file system");
    expect(readFileSync(join(world.dir, `a/mirrors/${repo.id}.git/config`), "utf8")).not.toMatch(
      /hooks|http/,
    );
  });
});
