// The work box's program. It dials the worker and runs what it is sent.
import { globSync, mkdirSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { inBox } from "../layout.ts";
import { LineSplitter } from "../lines.ts";
import { WorkerSocket } from "../worker-socket.ts";
import { Jobs } from "./jobs.ts";
import { openNetwork } from "./network.ts";
import type { HostRequest, Surroundings } from "./protocol.ts";

const USUAL = {
  CI: "true",
  GIT_TERMINAL_PROMPT: "0",
  GIT_LFS_SKIP_SMUDGE: "1",
  // An image's own places for these are read-only.
  GOPATH: `${inBox.home}/go`,
  CARGO_HOME: `${inBox.home}/.cargo`,
  npm_config_update_notifier: "false",
};

mkdirSync(inBox.home, { recursive: true });
// Nothing else runs yet, so any lock is from before the box died.
for (const lock of globSync(`${inBox.workspace}/.git/{*,refs/**/*}.lock`))
  rmSync(lock, { force: true, recursive: true });
// Set only now, so that they reach commands and leave this program alone.
const { env = {}, path: first = [] }: Partial<Surroundings> = JSON.parse(
  process.env.SWITCHBOARD_SURROUNDINGS ?? "{}",
);
delete process.env.SWITCHBOARD_SURROUNDINGS;
Object.assign(process.env, USUAL, await openNetwork(), env);
// Ours is last, so that the image's own Node comes first.
process.env.PATH = [...first, `${inBox.home}/.local/bin`, process.env.PATH, `${inBox.runtime}/bin`].join(":");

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
