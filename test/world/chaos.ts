import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { eventually } from "./eventually.ts";
import { ourBot } from "./github/people.ts";
import { bash, use, verdict } from "./model/scripts.ts";
import { DISCOUNT } from "./sample-script.ts";

export const CHAOS_WORLD = {
  roles: ["app"],
  config: { sandbox: { concurrency: 3 }, budget: { personPerDay: 10_000 } },
};
const KINDS = ["explore", "coding", "review", "general"];
const FAULTS = [
  "kill worker",
  "stop worker",
  "pause worker",
  "kill box",
  "kill box",
  "kill Redis",
  "fail GitHub",
  "fail GitHub",
];
const WRITES = /^(issues\/create-comment|pulls\/create|checks\/(create|update)|reactions)/;

/** A model that goes by what it has seen succeed, so any call may be interrupted. Each command's effect has its own name. */
function script(effectsSeen) {
  return (call) => {
    const { tools, results } = call;
    const done = (pattern) => results.some(({ text, isError }) => !isError && pattern.test(text));
    if (tools.includes("submit_verdict")) return verdict()(call);
    if (!tools.includes("bash")) return "Answered.";
    effectsSeen.push(...results.map(({ text }) => text));
    const effect = (step) =>
      bash(
        `echo ${randomUUID()} >> effects; sleep 0.3; git add -A; git commit -qm Effect; cat effects; echo step ${step}`,
      );
    const next = [1, 2].find((step) => !done(new RegExp(`step ${step}`)));
    if (next) return effect(next);
    if (!tools.includes("publish_branch") || done(/Pushed/)) return "Answered.";
    return {
      calls: [
        ...use("submit_pr_description", { title: "Effects", summary: "Two." }).calls,
        ...use("publish_branch").calls,
      ],
    };
  };
}

/** Plays `count` mixed requests on three workers, with a fault after every other one. Returns every broken promise, and some counts. */
export async function chaos(world, { count, seed, limitMs }) {
  const plan = await fc.sample(fc.noBias(fc.record({ fault: fc.constantFrom(...FAULTS), pick: fc.nat() })), {
    seed,
    numRuns: count,
  });
  const hosts = ["a", "a", "b"];
  const workers = await Promise.all(hosts.map((host) => world.spawn("worker", { host })));
  const effectsSeen = [];
  world.model.script = script(effectsSeen);
  const failures = [];
  world.github.interceptors.add(({ operation }) => (WRITES.test(operation) ? failures.shift() : undefined));

  const faults = {
    async replace(pick, signal) {
      await workers[pick % 3].stop(signal);
      workers[pick % 3] = await world.spawn("worker", { host: hosts[pick % 3] });
    },
    "kill worker": (pick) => faults.replace(pick, "SIGKILL"),
    "stop worker": (pick) => faults.replace(pick, "SIGTERM"),
    async "pause worker"(pick) {
      const { child } = workers[pick % 3];
      child.kill("SIGSTOP");
      // Longer than a lease.
      await sleep(7000).finally(() => child.kill("SIGCONT"));
    },
    "kill box": (pick) =>
      world.boxes.length > 0 && world.killBox(world.boxes[pick % world.boxes.length]).catch(() => {}),
    "kill Redis": async () => (await world.killRedis())(),
    "fail GitHub": () => failures.push("lose", { status: 502 }, "lose"),
  };

  const threads = [];
  const done = {};
  for (const [index, { fault, pick }] of plan.entries()) {
    const kind = KINDS[index % KINDS.length];
    const repo = world.github.createRepo();
    threads.push([
      kind,
      kind === "review"
        ? repo.openPull({ files: DISCOUNT })
        : repo.openIssue({ body: `@switchboard agent:${kind} do it` }),
    ]);
    if (index % 2 === 0) continue;
    // So that the fault falls while runs are at work, and the queue does not run away from it.
    const calls = world.model.calls.length;
    await eventually(
      async () => world.model.calls.length > calls || !(await world.redis.exists("{sb}:live")),
      undefined,
      limitMs,
    );
    await faults[fault](pick);
    done[fault] = (done[fault] ?? 0) + 1;
  }
  const { webhooks } = world.github;
  await webhooks.sent();
  for (const failed of webhooks.deliveries.filter(({ status }) => status !== 200))
    await eventually(async () => (await webhooks.deliver(failed), webhooks.deliveries.at(-1).status === 200));
  await world.idle(limitMs);
  await eventually(
    async () => (await world.advance(60_000), world.boxes.length === 0),
    () => `All boxes went: ${world.boxes.join()}`,
    limitMs,
  );

  const records = (await Promise.all(threads.map(([, { repo }]) => world.runs(repo)))).flat();
  const broken = threads.flatMap(([kind, thread]) =>
    brokenIn(kind, thread, records).map((what) => `${thread.repo.name} (${kind}): ${what}`),
  );
  const left = (await world.redis.keys("{sb}:*")).filter((key) =>
    /:(calls|blobs|publisher)$|:(lane|ready):/.test(key),
  );
  broken.push(
    ...left.map((key) => `${key} is left in Redis.`),
    ...processesUnder(world.dir).map((pid) => `Process ${pid} is left running.`),
  );
  if (effectsSeen.some(hasRepeat)) broken.push("A command took effect twice.");
  const endings = Object.groupBy(records, ({ ending }) => ending?.reason ?? ending?.kind);
  return {
    broken,
    faults: done,
    runs: records.length,
    takeovers: records.flatMap(({ events }) => events.filter(({ token }) => token > 1)).length,
    endings: Object.fromEntries(Object.entries(endings).map(([kind, all]) => [kind, all.length])),
  };
}

/** bubblewrap's command line names the box's directory. */
function processesUnder(dir) {
  const isBox = (pid) => new RegExp(`${dir}/\\w+/boxes/`).test(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  return readdirSync("/proc").filter((pid) => {
    try {
      return isBox(pid);
    } catch {
      return false;
    }
  });
}

function hasRepeat(text = "") {
  const names = text.match(/[\da-f-]{36}/g) ?? [];
  return new Set(names).size < names.length;
}

function brokenIn(kind, thread, records) {
  const { repo } = thread;
  const own = records.filter(
    ({ run }) => run.request.thread.repo.id === repo.id && run.request.thread.number === thread.number,
  );
  const answered = own[0]?.ending?.kind === "answered";
  const posts = thread.comments.filter(({ user }) => user === ourBot).length + (thread.verdicts?.length ?? 0);
  return [
    (own.length !== 1 || !own[0].ending) && `${own.length} runs, or no ending`,
    !answered &&
      !own[0]?.ending?.reason?.startsWith("The agent box stopped") &&
      `ended ${JSON.stringify(own[0]?.ending)}`,
    posts !== 1 && `${posts} answers: ${thread.answers.join(" | ")}`,
    kind === "review" &&
      thread.checks.map(({ status }) => status).join() !== "completed" &&
      "not one finished check",
    kind === "coding" &&
      answered &&
      repo.pulls.length !== 1 &&
      `${repo.pulls.length} pull requests: ${thread.answers.join()}`,
    repo.pulls.some((pull) => pull.verdicts.length > 1 || hasRepeat(repo.bare.read(pull.head, "effects"))) &&
      "a repeat in its pull request",
  ].filter(Boolean);
}
