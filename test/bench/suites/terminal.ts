import { join } from "node:path";
import { execa } from "execa";
import { cli } from "../../support/cli.ts";
import { GIT_ENV } from "../../world/github/bare-repo.ts";
import { verdict } from "../../world/model/scripts.ts";
import { timeBarePi } from "../bare-pi.ts";
import { medians } from "../figures.ts";
import { writeFiles } from "../live/grade.ts";
import { createRepo, sourceFiles, startWorld, working } from "../stage.ts";

/** `switchboard ask` and `review` in a clone of 5,000 files. Each starts everything, Redis included, from nothing. */
export default async function* terminal({ backend, samples }) {
  const world = await startWorld(backend, { roles: [] });
  const dir = join(world.dir, "clone");
  await execa("git", ["clone", "--quiet", createRepo(world).bare.dir, dir], { env: GIT_ENV });
  writeFiles(dir, sourceFiles(5, 1));
  const { PATH, SWITCHBOARD_CONFIG, LOCAL_API_KEY, DOCKER_HOST } = world.environment({ backend });
  const env = { PATH, SWITCHBOARD_CONFIG, LOCAL_API_KEY, DOCKER_HOST, HOME: world.dir };

  async function run(script, ...args) {
    const start = performance.now();
    let first;
    world.model.script = (call) => ((first ??= performance.now() - start), script(call));
    const { exitCode, stderr } = await cli(args, env, dir);
    if (exitCode !== 0) throw new Error(stderr);
    return [first, performance.now() - start];
  }
  const took = await medians(Math.min(samples, 3), async () => {
    const [pi] = await timeBarePi(world, working(0));
    const [ask, askWhole] = await run(working(1), "ask", "agent:explore why does the test fail?");
    const [review, reviewWhole] = await run(verdict(), "review");
    return { pi, ask, askWhole, review, reviewWhole };
  });
  for (const command of ["ask", "review"]) {
    const note = `${Math.round(took[`${command}Whole`])} ms until it exits`;
    yield {
      measure: `\`switchboard ${command}\` to the first model request`,
      value: took[command],
      unit: "ms",
      beside: ["bare pi's start", took.pi],
      note,
    };
  }
}
