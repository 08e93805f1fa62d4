// The work box's program. It dials the worker and runs what it is sent.
import { mkdirSync } from "node:fs";
import { connect } from "node:net";
import { inBox } from "../layout.ts";
import { LineSplitter } from "../lines.ts";
import { WorkerSocket } from "../worker-socket.ts";
import { Jobs } from "./jobs.ts";
import type { HostRequest } from "./protocol.ts";

mkdirSync(inBox.home, { recursive: true });
// Ours is last, so that the image's own Node comes first.
const path = [
  process.env.SWITCHBOARD_PATH,
  `${inBox.home}/.local/bin`,
  process.env.PATH,
  `${inBox.runtime}/bin`,
];
process.env.PATH = path.filter(Boolean).join(":");

const jobs = new Jobs();

await new WorkerSocket(inBox.sockets).persist(async (path, signal) => {
  await jobs.endExecs();
  const socket = connect({ path, signal });
  const lines = new LineSplitter();
  const reply = (id: string, outcome: object) =>
    socket.writable && socket.write(`${JSON.stringify({ id, ...outcome })}\n`);
  for await (const chunk of socket) {
    for (const line of lines.push(chunk)) {
      const request: HostRequest = JSON.parse(line);
      switch (request.op) {
        case "ping":
          reply(request.id, {});
          break;
        case "abort":
        case "forget":
          jobs[request.op](request.id);
          break;
        default:
          void jobs.perform(request.id, request).then((outcome) => reply(request.id, outcome));
      }
    }
  }
  throw new Error("The worker hung up.");
});
