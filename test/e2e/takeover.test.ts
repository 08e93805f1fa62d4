import { appendFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test } from "@jest/globals";
import { onEachBackend, useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { bash, held, steps, take, use } from "../world/model/scripts.ts";

/** A command that has its effect, and then waits until the test lets it finish. */
const WAITING = bash("echo ran >> /tmp/effects; until [ -e /tmp/go ]; do sleep 0.02; done; cat /tmp/effects");
const echoLast = ({ last }) => `Saw: ${last.text}`;

function useWorkers(options = {}) {
  const world = useWorld({ roles: ["app"], ...options });
  afterEach(() => Promise.all(world.processes.slice(1).map((worker) => worker.stop())));
  return {
    world,
    ask: (agent = "explore") =>
      world.github.createRepo().openIssue({ body: `@switchboard agent:${agent} why?` }),
    boxWith: (path) => eventually(() => world.boxes.find((dir) => existsSync(join(dir, path)))),
    kill: async (worker) => {
      await worker.stop("SIGKILL");
      await world.expireLeases();
    },
    tokens: async ({ repo }) => (await world.runs(repo))[0].events.flatMap(({ token }) => token ?? []),
  };
}

onEachBackend((backend) => {
  const { world, ask, boxWith, tokens } = useWorkers({ backend });

  test("a command outlives its worker's death and then a deploy, and the model never notices", async () => {
    const first = await world.spawn("worker");
    world.model.script = steps(WAITING, echoLast);
    const issue = ask();
    const box = await boxWith("tmp/effects");
    const second = await world.spawn("worker");
    // A takeover needs nothing from GitHub but the requester's rights.
    for (const operation of ["issues/list-comments", "repos/get-content", "users/get-by-username"])
      world.github.disturb(operation, { status: 403 }, Infinity);
    // The lease is left to run out by itself.
    await first.stop("SIGKILL");
    await eventually(async () => (await tokens(issue)).length === 2);
    await world.spawn("worker");
    await second.stop();
    await eventually(async () => (await tokens(issue)).length === 3);
    writeFileSync(join(box, "tmp/go"), "");
    await world.idle();

    expect([issue.answers, world.model.calls.length]).toEqual([
      [expect.stringMatching(/^Saw: ran\n\n<sub>/)],
      2,
    ]);
    await eventually(() => world.boxes.length === 0);
  });

  test("a dead agent box is started again from the ledger, with the result of the command that it had asked for", async () => {
    await world.spawn("worker");
    world.model.script = steps(
      WAITING,
      ({ results, last }) => take(last.text, /restarted/) && `Saw: ${results[0].text}`,
    );
    const issue = ask();
    const work = await boxWith("tmp/effects");
    await world.killBox(await boxWith("log"));
    writeFileSync(join(work, "tmp/go"), "");
    await world.idle();
    expect(issue.answers).toEqual([expect.stringMatching(/^Saw: ran\n\n<sub>/)]);
  });
});

describe("on either back end", () => {
  const { world, ask, boxWith, kill, tokens } = useWorkers();

  test("a call cut mid-stream is sent again and both are metered, in a preset with no workspace too", async () => {
    const worker = await world.spawn("worker");
    const cut = held("Never read.");
    world.model.script = (call) => (world.model.calls.length === 1 ? cut(call) : "Answered.");
    const issue = ask("general");
    await cut.reached;
    await kill(worker);
    await world.spawn("worker");
    await world.idle();

    const [{ events, session }] = await world.runs(issue.repo);
    expect([issue.answers, world.model.calls[1].body]).toEqual([
      [expect.stringMatching(/^Answered/)],
      world.model.calls[0].body,
    ]);
    expect(events.filter(({ kind }) => kind === "model-call").map(({ estimated }) => estimated)).toEqual([
      true,
      undefined,
    ]);
    expect(session.filter((line) => line.includes('"role":"assistant"'))).toHaveLength(1);
  });

  test("a paused worker that wakes after losing its lease changes nothing", async () => {
    const sleeper = await world.spawn("worker");
    const [stale, fresh] = [held(bash("touch /tmp/stale")), held(bash("ls /tmp"))];
    world.model.script = (call) => [stale, fresh, echoLast][world.model.calls.length - 1](call);
    const issue = ask();
    await stale.reached;
    await world.spawn("worker");
    sleeper.child.kill("SIGSTOP");
    await world.expireLeases();
    await fresh.reached;
    stale.release();
    sleeper.child.kill("SIGCONT");
    await eventually(() => sleeper.log.includes("handed over"));
    fresh.release();
    await world.idle();
    expect([issue.answers, await tokens(issue)]).toEqual([
      [expect.stringMatching(/^Saw: (?![^]*stale)/)],
      [1, 2],
    ]);
  });

  test("an agent box that keeps dying is given up on after two relaunches, each with a new bearer", async () => {
    await world.spawn("worker");
    const hashes = new Set();
    let issue;
    world.model.script = async () => {
      hashes.add((await world.runs(issue.repo))[0].get({ name: "bearer-hash", schema: { parse: String } }));
      for (const dir of world.boxes) if (existsSync(join(dir, "log"))) await world.killBox(dir);
      return "Lost.";
    };
    issue = ask();
    await world.idle();
    expect([issue.answers, hashes.size]).toEqual([[expect.stringContaining("The agent box stopped")], 3]);
  });

  test("a worker on another host rebuilds the workspace and the session, and says what was lost", async () => {
    const lost = await world.spawn("worker");
    const cut = held("Never read.");
    const script = steps(
      bash("echo a > committed && git add -A && git commit -qm A && echo b > untracked"),
      (call) => (call.last.text.includes("restarted") ? bash("git add -A && git commit -qm B") : cut(call)),
      {
        calls: [
          ...use("publish_branch").calls,
          ...use("submit_pr_description", { title: "Two files", summary: "Adds two." }).calls,
        ],
      },
      "Done.",
    );
    world.model.script = (call) =>
      call.tools.includes("submit_verdict") ? { status: 400, error: {} } : script(call);
    const issue = ask("coding");
    await cut.reached;
    await eventually(async () => (await world.redis.keys("*:blobs")).length > 0);
    await kill(lost);
    for (const dir of world.boxes) await world.killBox(dir);
    await world.spawn("worker", { host: "b" });
    await world.idle();

    const { repo } = issue;
    expect(["committed", "untracked"].map((path) => repo.bare.read(repo.pulls[0].head, path))).toEqual([
      "a\n",
      "b\n",
    ]);
    expect(world.model.calls[2].last.text).toMatch(/restarted\. .*workspace/i);
    // Back on the first host, the reaper removes what no run owns.
    await world.spawn("worker");
    await eventually(async () => (await world.advance(60_000), world.boxes.length === 0));
  });

  test("a live run waits for Redis to come back, and carries on", async () => {
    await world.spawn("worker");
    world.model.script = steps(WAITING, echoLast);
    const issue = ask();
    const box = await boxWith("tmp/effects");
    const restart = await world.killRedis();
    writeFileSync(join(box, "tmp/go"), "");
    await restart();
    await world.idle();
    expect([issue.answers, await tokens(issue)]).toEqual([[expect.stringMatching(/^Saw: ran\n\n/)], [1]]);
  });

  test("an event of a kind that we do not know is noted once, and is not fatal", async () => {
    await world.spawn("worker");
    const answer = held("Fine.");
    world.model.script = answer;
    const issue = ask();
    await answer.reached;
    appendFileSync(join(await boxWith("log"), "log"), '{"type":"novelty"}\n'.repeat(2));
    answer.release();
    await world.idle();
    const notes = (await world.runs(issue.repo))[0].events.filter(({ kind }) => kind === "note");
    expect([notes, issue.answers]).toEqual([
      [expect.objectContaining({ text: expect.stringContaining("novelty") })],
      [expect.stringMatching(/^Fine/)],
    ]);
  });
});
