// The agent box's program: pi, with its input, output and network replaced by the door and the log.
import { mkdirSync, writeFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import type * as Pi from "@earendil-works/pi-coding-agent";
import { inBox } from "../layout.ts";
import { WorkerSocket } from "../worker-socket.ts";
import { followCommands, post } from "./door-client.ts";
import { EventLog } from "./event-log.ts";
import { extension } from "./extension.ts";

const SETTINGS = {
  defaultProjectTrust: "never",
  // Both would spend money that nobody asked for. The door decides what is tried again.
  cacheWarming: "off",
  retry: { enabled: false },
  transport: "sse",
  httpIdleTimeoutMs: 0,
};
const NOTHING_LOADS = ["extensions", "skills", "prompt-templates", "themes", "context-files", "approve"];

const agentDir = `${inBox.home}/.pi/agent`;
mkdirSync(agentDir, { recursive: true });
writeFileSync(`${agentDir}/settings.json`, JSON.stringify(SETTINGS));

const worker = new WorkerSocket(inBox.sockets);
const log = new EventLog(inBox.log);

const stdin = new PassThrough();
Object.defineProperty(process, "stdin", { value: stdin });
void followCommands(worker, stdin);

process.stdout.write = (line: string | Uint8Array, ...rest: unknown[]) => {
  log.event(String(line));
  const done = rest.at(-1);
  if (typeof done === "function") done();
  return true;
};

const pi: typeof Pi = await import(`${inBox.runtime}/pi/dist/bundle/index.js`);

globalThis.fetch = async (_url, init) => {
  if (typeof init?.body !== "string") throw new Error("The agent box has no network.");
  log.catchUp();
  const headers = Object.fromEntries(new Headers(init.headers));
  const signal = init.signal ?? undefined;
  const { status, contentType, body } = await post(worker, {
    path: "/model",
    headers,
    body: init.body,
    signal,
  });
  return new Response(body, { status, headers: { "content-type": contentType } });
};

await pi.main(
  ["--mode", "rpc", "--offline", "--no-session", ...NOTHING_LOADS.map((what) => `--no-${what}`)],
  {
    extensionFactories: [{ name: "switchboard", factory: extension(pi, worker, log) }],
  },
);
