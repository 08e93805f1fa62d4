import { randomBytes } from "node:crypto";
import { rowCommands, spendCommands } from "../../../queue/history.ts";
import { medians } from "../figures.ts";
import { createRepo, mention, rest, startWorld, timed, working } from "../stage.ts";

const TOKEN = "an-operator-token-for-the-bench";
const DAY = 86_400_000;

/** Adds runs to the index, spread over 50 repositories, 200 people and 28 days. */
async function store(world, like, count) {
  for (let done = 0; done < count; done += 1000) {
    const commands = Array.from({ length: 1000 }, (_, index) => {
      const repo = { ...like, id: 500_000 + (index % 50), name: `service-${index % 50}` };
      const admittedAt = Date.now() - Math.round(((done + index) / count) * 28 * DAY);
      const about = {
        repoId: repo.id,
        repo: `acme/${repo.name}`,
        number: index,
        title: "A title of a usual length for a change",
      };
      const how = {
        person: `person-${index % 200}`,
        preset: "review",
        model: "local/scripted",
        state: "answered",
        ms: 60_000,
        dollars: 0.2,
      };
      const row = { id: randomBytes(8).toString("hex"), admittedAt, ...about, ...how };
      return [...rowCommands(row, repo, 30), ...spendCommands(row, admittedAt, 30)];
    });
    await world.redis
      .pipeline(commands.flat().map(([name, ...args]) => [name.toLowerCase(), ...args]))
      .exec();
  }
}

/** The operator's pages, at a usual size and at ten times that. */
export default async function* pages({ backend, samples }) {
  const world = await startWorld(backend, { env: { SWITCHBOARD_OPERATOR_TOKEN: TOKEN } });
  const load = async (path) => {
    const once = async () => {
      const start = performance.now();
      const response = await fetch(world.processes[0].url + path, {
        headers: { authorization: `Bearer ${TOKEN}` },
      });
      if (response.status !== 200) throw new Error(`${path} answered ${response.status}.`);
      await response.text();
      return { ms: performance.now() - start };
    };
    return (await medians(samples, once)).ms;
  };

  const repo = createRepo(world, 50);
  for (const turns of [30, 300]) await timed(world, working(turns, "seq 200"), mention(repo));
  await rest(world);
  const [short, long] = (await world.runs(repo)).map(({ run }) => run);
  const beside = ["30 turns", await load(`/runs/${short.id}`)];
  yield {
    measure: "The page of a run of 300 turns",
    value: await load(`/runs/${long.id}`),
    unit: "ms",
    beside,
    most: 10,
  };

  const PATHS = {
    "The runs page": "/runs",
    "The same, with a filter that no run matches": "/runs?state=failed",
    Metrics: "/metrics",
  };
  const usual = {};
  await store(world, short.request.thread.repo, 10_000);
  for (const path of Object.values(PATHS)) usual[path] = await load(path);
  await store(world, short.request.thread.repo, 90_000);
  for (const [name, path] of Object.entries(PATHS))
    yield {
      measure: `${name}, with 100,000 runs`,
      value: await load(path),
      unit: "ms",
      beside: ["10,000", usual[path]],
      most: 10,
    };
}
