import { randomUUID } from "node:crypto";
import { createServer, type Socket } from "node:net";
import { z } from "zod";
import { until } from "../../queue/until.ts";
import { LineSplitter } from "../box/lines.ts";
import type { ExecResult, HostJob, HostRequest, ToolResult, WorkspaceToolName } from "../box/protocol.ts";
import type { Box } from "../sandbox/box.ts";
import type { Mount } from "../sandbox/sandbox.ts";

/** pi's tools cut their own output at 50 KB, so only a tampered host comes near this. */
const MAX_TEXT = 256 * 2 ** 10;

const Reply = z.object({ id: z.string(), result: z.unknown().optional(), error: z.string().optional() });
const Executed: z.ZodType<ExecResult> = z.object({
  exitCode: z.number(),
  stdout: z.string(),
  stderr: z.string(),
});
const Result: z.ZodType<ToolResult> = z.object({
  content: z
    .array(
      z.discriminatedUnion("type", [
        z.object({ type: z.literal("text"), text: z.string().transform((text) => text.slice(0, MAX_TEXT)) }),
        z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string().max(50) }),
      ]),
    )
    .max(4),
  isError: z.boolean().optional(),
});

/** The worker's end of a work box. The box is started again, on the same files, if it dies. */
export class ToolHost implements AsyncDisposable {
  readonly #box: Box;
  readonly #mounts: Mount[];
  readonly #calls = new Map<string, PromiseWithResolvers<unknown>>();
  readonly #closed = new AbortController();
  #listening: Disposable | undefined;
  #onDial: ((socket: Socket) => void) | undefined;
  #connection: Promise<Socket> | undefined;

  private constructor(box: Box, mounts: Mount[]) {
    this.#box = box;
    this.#mounts = mounts;
  }

  static async open(box: Box, token: number, mounts: Mount[]): Promise<ToolHost> {
    const host = new ToolHost(box, mounts);
    // The model's commands can dial too, so only a call that we are waiting for is taken.
    const server = createServer((socket) => (host.#onDial ? host.#onDial(socket) : socket.destroy()));
    host.#listening = await box.listen(server, token);
    host.#connect().catch(() => {});
    return host;
  }

  async tool(id: string, name: WorkspaceToolName, args: unknown, signal: AbortSignal): Promise<ToolResult> {
    return Result.parse(await this.#call(id, { op: "tool", name, args }, signal));
  }

  /** Runs a command of our own in the workspace and returns its output, which is as untrusted as the box. */
  async exec(argv: string[], signal: AbortSignal, maxBytes = 2 ** 20): Promise<Buffer> {
    const result = Executed.parse(await this.#call(randomUUID(), { op: "exec", argv, maxBytes }, signal));
    if (result.exitCode !== 0) throw new Error(result.stderr.slice(-2000).trim() || `${argv[0]} failed.`);
    return Buffer.from(result.stdout, "base64");
  }

  async #call(id: string, job: HostJob, signal: AbortSignal): Promise<unknown> {
    const socket = await until(this.#connect(), signal);
    const send = (request: HostRequest) => socket.write(`${JSON.stringify(request)}\n`);
    const reply = Promise.withResolvers<unknown>();
    this.#calls.set(id, reply);
    send({ id, ...job });
    try {
      return await until(reply.promise, signal);
    } finally {
      this.#calls.delete(id);
      if (signal.aborted) send({ id, op: "abort" });
    }
  }

  #connect(): Promise<Socket> {
    return (this.#connection ??= this.#start());
  }

  async #start(): Promise<Socket> {
    await this.#box.kill();
    this.#closed.signal.throwIfAborted();
    const dialled = Promise.withResolvers<Socket>();
    this.#onDial = (socket) => {
      this.#onDial = undefined;
      void this.#serve(socket);
      dialled.resolve(socket);
    };
    const started = new AbortController();
    const process = await this.#box.start(this.#mounts);
    process
      .exited(AbortSignal.any([started.signal, this.#closed.signal]))
      .then((output) => dialled.reject(new Error(`The work box did not start. ${output}`)), dialled.reject);
    return dialled.promise.finally(() => started.abort());
  }

  async #serve(socket: Socket): Promise<void> {
    const lines = new LineSplitter();
    try {
      for await (const chunk of socket) {
        for (const line of lines.push(chunk)) {
          const { id, result, error } = Reply.parse(JSON.parse(line));
          if (error === undefined) this.#calls.get(id)?.resolve(result);
          else this.#calls.get(id)?.reject(new Error(error.slice(0, MAX_TEXT)));
        }
      }
    } catch {
      // A host that talks nonsense is treated as a dead one.
    }
    this.#connection = undefined;
    const died = new Error("Interrupted: the work box died. Its files are kept, but its processes are gone.");
    for (const call of this.#calls.values()) call.reject(died);
  }

  /** Hangs up, and leaves the box as it is. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed.abort();
    // A start that is under way must finish first, or a box could appear after its owner has removed it.
    await this.#connection?.catch(() => {});
    this.#listening?.[Symbol.dispose]();
  }
}
