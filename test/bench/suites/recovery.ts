import { eventually } from "../../world/eventually.ts";
import { bash, held, steps } from "../../world/model/scripts.ts";
import { aLongSleep, isRunning } from "../../support/processes.ts";
import { medians } from "../figures.ts";
import { createRepo, mention, rest, startWorld } from "../stage.ts";

/** How soon a ready worker carries on another's run, and how soon `stop now` takes effect. */
export default async function* recovery({ backend, samples }) {
  const world = await startWorld(backend, { roles: ["app"], sandbox: { warm: 0 } });
  const repo = createRepo(world, 50);
  let worker = await world.spawn("worker");

  /** The worker goes in the middle of a model call, which its successor makes again. */
  async function takeover(signal) {
    const cut = held("Done.");
    const again = Promise.withResolvers<number>();
    let calls = 0;
    world.model.script = steps(bash("true"), (call) =>
      calls++ === 0 ? cut(call) : (again.resolve(performance.now()), "Done."),
    );
    mention(repo)();
    await cut.reached;
    const leaving = worker;
    worker = await world.spawn("worker");
    const start = performance.now();
    const [resumed] = await Promise.all([again.promise, leaving.stop(signal)]);
    cut.release();
    await rest(world);
    return resumed - start;
  }

  async function stopNow() {
    const command = aLongSleep();
    world.model.script = steps(bash(command));
    const issue = repo.openIssue({ body: "@switchboard agent:explore wait" });
    await eventually(() => isRunning(command));
    issue.comment("@switchboard stop now");
    const start = performance.now();
    await eventually(() => !isRunning(command));
    const took = performance.now() - start;
    await rest(world);
    return took;
  }

  const took = await medians(Math.min(samples, 3), async () => ({
    term: await takeover("SIGTERM"),
    kill: await takeover("SIGKILL"),
    stop: await stopNow(),
  }));
  yield { measure: "SIGTERM to the successor's model request", value: took.term, unit: "ms", most: 1000 };
  yield { measure: "SIGKILL to the successor's model request", value: took.kill, unit: "ms", most: 10_000 };
  yield { measure: "`stop now` to the command's death", value: took.stop, unit: "ms", most: 2000 };
}
