// pi by itself, with no box, door or ledger: what our figures are compared with.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { MODEL_KEY } from "../world/model/model.ts";
import { SCRIPTED } from "../world/world.ts";

export const PI = join(
  import.meta.dirname,
  "../../node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js",
);
export const PI_FLAGS = ["--offline", "--no-session", "--no-extensions", "--no-skills", "--no-approve"];

/** pi's settings folder, with the world's model in it as `local/scripted`. */
export function scriptedAgentDir(world) {
  const dir = join(world.dir, "bare-pi");
  const models = [{ id: "scripted", cost: SCRIPTED.cost, contextWindow: 1_000_000 }];
  const local = { baseUrl: world.model.url, api: "anthropic-messages", apiKey: MODEL_KEY, models };
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, "models.json"), JSON.stringify({ providers: { local } }));
  return dir;
}

/** Runs pi against the world's scripted model. Gives the time of each model request, from pi's launch. */
export async function timeBarePi(world, script) {
  const home = scriptedAgentDir(world);
  const times = [];
  const start = performance.now();
  world.model.script = (call) => {
    times.push(performance.now() - start);
    world.model.calls.length = 0;
    return script(call);
  };
  await execa(
    process.execPath,
    [PI, ...PI_FLAGS, "--model", "local/scripted", "--print", "Why does the test fail?"],
    {
      cwd: home,
      env: { HOME: home, PI_CODING_AGENT_DIR: home, PATH: process.env.PATH },
      extendEnv: false,
      stdin: "ignore",
    },
  );
  return times;
}
