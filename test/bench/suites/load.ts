import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../world/eventually.ts";
import { bash, take } from "../../world/model/scripts.ts";
import { percentile, sum } from "../figures.ts";
import { createRepo, mention, PATIENCE_MS, rest, startWorld, timed, working } from "../stage.ts";
import { boxProcesses, pssOf, rssOf } from "../usage.ts";

const MODEL_MS = 2000;
const ARRIVAL_MS = 700;
const STEADY_MS = 20_000;

/** Many live runs on one worker. A turn's added time runs from the model's answer to the run's next request. */
export default async function* load({ backend, runs = 32 }) {
  // Long runs never get a worker's last slot.
  const world = await startWorld(backend, { sandbox: { concurrency: runs + 1 } });
  const repo = createRepo(world);
  await timed(world, working(1), mention(repo));
  await rest(world);

  const answeredAt = new Map();
  const added = { arriving: [], steady: [], over: [] };
  let phase = "arriving";
  let underWay = 0;
  world.model.script = async ({ prompt, turn, last }) => {
    const run = take(prompt, /run number (\d+)/);
    if (last.isError) throw new Error(last.text);
    if (turn > 1) added[phase].push(performance.now() - answeredAt.get(run));
    underWay += Number(turn === 1);
    world.model.calls.length = 0;
    await sleep(MODEL_MS);
    answeredAt.set(run, performance.now());
    return phase === "over" ? "Done." : bash("true");
  };
  for (let run = 0; run < runs; run++)
    await sleep(ARRIVAL_MS).then(mention(repo, `agent:explore run number ${run}`));
  await eventually(() => underWay === runs, undefined, PATIENCE_MS);
  await sleep(MODEL_MS);
  phase = "steady";
  await sleep(STEADY_MS);
  phase = "over";
  const memory = { worker: rssOf(world.processes[0].child.pid), boxes: sum(boxProcesses(world).map(pssOf)) };
  await rest(world);

  const records = await world.runs(repo);
  const lost = records.flatMap(({ events }) =>
    events.filter(({ kind, token }) => kind === "claimed" && token > 1),
  );
  const failed = records.filter(({ ending }) => ending.kind !== "answered");
  const note = (times) => `${times.length} turns; median ${percentile(times, 0.5).toFixed(1)} ms`;
  yield {
    measure: `Leases lost or runs failed, of ${runs} live runs`,
    value: lost.length + failed.length,
    most: 0,
  };
  yield {
    measure: "Added to a turn, p99, all live",
    value: percentile(added.steady, 0.99),
    unit: "ms",
    most: 100,
    note: note(added.steady),
  };
  if (added.arriving.length > 0)
    yield {
      measure: "The same while they arrive",
      value: percentile(added.arriving, 0.99),
      unit: "ms",
      note: note(added.arriving),
    };
  yield {
    measure: "Memory (PSS) of boxes, for each run",
    value: memory.boxes / runs,
    unit: "MB",
    note: `With the pool; the worker's RSS is ${Math.round(memory.worker)} MB`,
  };
}
