import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll } from "@jest/globals";
import { pino } from "pino";
import { operator } from "../../app/config/fleet.ts";
import { Box } from "../../harness/sandbox/box.ts";
import { prepareDataDir } from "../../harness/sandbox/data-dir.ts";
import { openSandbox } from "../../harness/sandbox/open-sandbox.ts";
import { SOLE_TENURE, ToolHost } from "../../harness/workspace/tool-host.ts";
import { systemClock } from "../../queue/clock.ts";
import { removeDir, scratchDir } from "../world/scratch.ts";
import { BASE_IMAGE } from "./private-docker.ts";

/** Work boxes on one back end, with no worker around them. */
export function useBoxes(backend, config = {}) {
  const opened = [];
  const signal = new AbortController().signal;
  const boxes = {
    dir: "",
    host: undefined,
    /** Another worker's view of the same back end. */
    async reopen() {
      const dockerSocket = process.env.TEST_DOCKER_HOST?.replace("unix://", "") ?? "";
      const settings = {
        ...operator.sandbox.parse({ backend, baseImage: BASE_IMAGE, ...config }),
        dockerSocket,
        searchPath: process.env.PATH,
        secretPaths: [],
      };
      return openSandbox(settings, await prepareDataDir(boxes.dir), pino({ enabled: false }));
    },
    async open(options = {}) {
      const box = new Box(boxes.host, "work").create();
      const host = await ToolHost.open(box, { tenure: SOLE_TENURE, clock: systemClock, ...options });
      opened.push({ box, host });
      let calls = 0;
      const tool = async (name, args, stop = signal) =>
        (await host.tool(`${++calls}`, name, args, stop)).content[0].text;
      return { box, host, tool, sh: (command) => tool("bash", { command }) };
    },
  };
  beforeAll(async () => {
    boxes.dir = scratchDir();
    symlinkSync(process.env.TEST_RUNTIME_DIR, join(boxes.dir, "runtime"));
    boxes.host = await boxes.reopen();
  });
  afterEach(async () => {
    for (const { box, host } of opened.splice(0)) {
      await host[Symbol.asyncDispose]();
      await box.remove();
    }
  });
  afterAll(() => removeDir(boxes.dir));
  return boxes;
}
