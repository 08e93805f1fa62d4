// The work box's program. It dials the worker and runs what it is sent.
import { mkdirSync } from "node:fs";
import { connect } from "node:net";
import { inBox } from "../layout.ts";
import { LineSplitter } from "../lines.ts";
import type { HostJob, HostRequest } from "../protocol.ts";
import { WorkerSocket } from "../worker-socket.ts";
import { exec } from "./exec.ts";
import { runTool } from "./tools.ts";

mkdirSync(inBox.home, { recursive: true });
// Last, so that the image's own Node comes first.
process.env.PATH += `:${inBox.runtime}/bin`;

const running = new Map<string, AbortController>();

async function perform(id: string, job: HostJob): Promise<object> {
  const stop = new AbortController();
  running.set(id, stop);
  try {
    const work =
      job.op === "tool"
        ? runTool(job.name, job.args, stop.signal)
        : exec(job.argv, job.maxBytes, stop.signal);
    return { id, result: await work };
  } catch (error) {
    return { id, error: Error.isError(error) ? error.message : String(error) };
  } finally {
    running.delete(id);
  }
}

await new WorkerSocket(inBox.sockets).persist(async (path, signal) => {
  const socket = connect({ path, signal });
  const lines = new LineSplitter();
  for await (const chunk of socket) {
    for (const line of lines.push(chunk)) {
      const request: HostRequest = JSON.parse(line);
      if (request.op === "abort") running.get(request.id)?.abort();
      else void perform(request.id, request).then((reply) => socket.write(`${JSON.stringify(reply)}\n`));
    }
  }
  throw new Error("The worker hung up.");
});
