import { expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { bash, steps, take, use } from "../world/model/scripts.ts";

const TOKEN = "an-operator-token-for-tests";
const PUBLIC_URL = "http://switchboard.test";
const world = useWorld({ env: { SWITCHBOARD_OPERATOR_TOKEN: TOKEN, SWITCHBOARD_PUBLIC_URL: PUBLIC_URL } });

function open(url, headers = { authorization: `Bearer ${TOKEN}` }) {
  return fetch(url.replace(PUBLIC_URL, world.processes[0].url), { headers, redirect: "manual" });
}

test("an attached file is linked from the answer, whole, and only for those who may see the run", async () => {
  const attach = (...paths) => ({ calls: paths.map((path) => ({ name: "attach_file", args: { path } })) });
  const odd = "/tmp/a `b`](c) @d.bin";
  world.model.script = steps(
    bash(`printf '\\000\\377\\r\\n' > '${odd}'; head -c 6000000 /dev/zero > big`),
    attach(odd),
    attach(odd, "big", "src", "missing"),
    "See the file.",
  );
  const issue = world.github.createRepo().openIssue({ body: "@switchboard agent:explore show me" });
  await world.idle();

  expect(world.model.calls.at(-1).results.map(({ isError }) => isError)).toEqual([
    false,
    false,
    false,
    true,
    true,
    true,
  ]);
  const url = take(issue.answers[0], /^Attached: \[`a _b__\(c\) _d.bin`\]\((\S+)\)$/m);
  expect([...(await (await open(url)).bytes())]).toEqual([0, 255, 13, 10]);
  expect((await open(url, {})).ok).toBe(false);
});

test("a conductor's page and its child's link to each other", async () => {
  const conduct = steps(use("spawn_run", { agent: "general", task: "look" }), use("await_runs"), "Done.");
  world.model.script = (call) => (call.tools.includes("spawn_run") ? conduct(call) : "Seen.");
  const repo = world.github.createRepo();
  repo.openIssue({ body: "@switchboard agent:conductor look" });
  await world.idle();

  const [parent, child] = (await world.runs(repo)).map(({ run }) => `/runs/${run.id}`);
  const page = async (path) => (await open(PUBLIC_URL + path)).text();
  expect(await page(parent)).toContain(`href="${child}"`);
  expect(await page(child)).toContain(`href="${parent}"`);
});
