import { join } from "node:path";
import { median } from "../figures.ts";
import { createRepo, mention, PATIENCE_MS, rest, startWorld, working } from "../stage.ts";
import { descriptorsOf, diskOf, rssOf } from "../usage.ts";

const READINGS = 20;

/** Runs in a row, each with one command. What is flat is the same in the last quarter as in the second. */
export default async function* soak({ backend, runs = 1000 }) {
  const world = await startWorld(backend);
  const repo = createRepo(world, 50);
  const { pid } = world.processes[0].child;
  const redisBytes = async () => Number(/used_memory:(\d+)/.exec(await world.redis.info("memory"))[1]);
  const each = Math.ceil(runs / READINGS);
  const before = await redisBytes();
  const readings = [];
  world.model.script = working(1);
  while (readings.length < READINGS) {
    for (let count = 0; count < each; count++) {
      mention(repo)();
      await world.idle(PATIENCE_MS);
      world.github.webhooks.deliveries.length = 0;
    }
    await rest(world);
    readings.push({
      memory: rssOf(pid),
      descriptors: descriptorsOf(pid),
      disk: diskOf(join(world.dir, "a")),
    });
  }

  const row = (measure, name, unit) => {
    const [early, late] = [5, 15].map((from) =>
      median(readings.slice(from, from + 5).map((reading) => reading[name])),
    );
    return { measure, value: late, unit, beside: ["the second quarter", early], most: 1.1 };
  };
  const total = each * READINGS;
  const answered = repo.threads.filter(
    ({ answers }) => answers.length === 1 && answers[0].startsWith("Done."),
  ).length;
  yield { measure: `Runs without their one answer, of ${total}`, value: total - answered, most: 0 };
  yield row("The worker's memory (RSS), last quarter", "memory", "MB");
  yield row("Its open descriptors", "descriptors", "");
  yield row("Its data directory", "disk", "MB");
  yield {
    measure: "Redis, for each finished run",
    value: ((await redisBytes()) - before) / total / 1000,
    unit: "KB",
  };
}
