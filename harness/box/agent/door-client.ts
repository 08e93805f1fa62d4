import { once } from "node:events";
import { type IncomingMessage, type OutgoingHttpHeaders, request, type RequestOptions } from "node:http";
import type { Writable } from "node:stream";
import { LineSplitter } from "../lines.ts";
import type { WorkerSocket } from "../worker-socket.ts";

export interface DoorAnswer {
  status: number;
  contentType: string;
  body: Buffer<ArrayBuffer>;
}

/** Waits for a worker and returns only whole answers, so that pi never notices one dying. */
export function post(
  worker: WorkerSocket,
  call: { path: string; headers: OutgoingHttpHeaders; body: string; signal: AbortSignal | undefined },
): Promise<DoorAnswer> {
  const { path, headers, body } = call;
  return worker.persist(async (socketPath, superseded) => {
    const signal = call.signal ? AbortSignal.any([call.signal, superseded]) : superseded;
    const response = await send({ socketPath, method: "POST", path, headers, signal }, body);
    return {
      status: response.statusCode ?? 502,
      contentType: response.headers["content-type"] ?? "",
      body: Buffer.concat(await response.toArray()),
    };
  }, call.signal);
}

/** Feeds pi the newest worker's commands, whole lines only, for as long as the box lives. */
export function followCommands(worker: WorkerSocket, stdin: Writable): Promise<never> {
  return worker.persist(async (socketPath, signal) => {
    const lines = new LineSplitter();
    for await (const chunk of await send({ socketPath, path: "/commands", signal, agent: false })) {
      for (const line of lines.push(chunk)) stdin.write(`${line}\n`);
    }
    throw new Error("The worker hung up.");
  });
}

async function send(options: RequestOptions, body?: string): Promise<IncomingMessage> {
  const outgoing = request(options).on("error", () => {});
  const [response] = await once(outgoing.end(body), "response");
  return response;
}
