import { PassThrough } from "node:stream";
import type { RpcCommand } from "@earendil-works/pi-coding-agent";
import type { Change, Ledger } from "../../queue/ledger.ts";
import { until } from "../../queue/until.ts";
import type { Binding } from "../box/protocol.ts";
import type { LogLine, Reply } from "./log-line.ts";
import { LogReader } from "./log-reader.ts";

/** The worker's end of pi: commands go in, and the session is mirrored into the ledger as it grows. */
export class Agent implements Disposable {
  /** For the door to stream to the box. */
  readonly commands = new PassThrough();
  readonly #ledger: Ledger;
  readonly #log: LogReader;
  readonly #broken = new AbortController();
  readonly #signal: AbortSignal;
  readonly #responses = new Map<string | undefined, PromiseWithResolvers<void>>();
  readonly #noted = new Set<string>();
  #settled = Promise.withResolvers<void>();
  #reply: Reply = { text: "" };
  #sent = 0;

  /** Everything throws once `signal` aborts. */
  constructor(logFile: string, ledger: Ledger, signal: AbortSignal) {
    this.#ledger = ledger;
    this.#signal = AbortSignal.any([signal, this.#broken.signal]);
    this.#log = new LogReader(
      logFile,
      (lines) => this.#handle(lines),
      (error) => this.#broken.abort(error),
    );
  }

  bind(binding: Binding): Promise<void> {
    return this.#send({ type: "prompt", message: `/bind ${JSON.stringify(binding)}` });
  }

  /** Runs pi's loop until the model has no more to do. */
  async prompt(text: string): Promise<Reply> {
    this.#settled = Promise.withResolvers();
    // pi would take a leading slash for a command.
    await this.#send({ type: "prompt", message: text.replace(/^\//, " /") });
    await until(this.#settled.promise, this.#signal);
    return this.#reply;
  }

  /** Resolves once the ledger has all of the session so far. */
  catchUp(): Promise<void> {
    return this.#log.catchUp();
  }

  /** pi handles its commands concurrently, so each waits for its response. */
  async #send(command: RpcCommand): Promise<void> {
    const id = `${this.#ledger.lease.token}.${++this.#sent}`;
    const response = Promise.withResolvers<void>();
    this.#responses.set(id, response);
    this.commands.write(`${JSON.stringify({ ...command, id })}\n`);
    await until(response.promise, this.#signal).finally(() => this.#responses.delete(id));
  }

  async #handle(lines: LogLine[]): Promise<void> {
    const changes = lines.flatMap((line) => this.#recordOf(line));
    if (changes.length > 0) await this.#ledger.write(...changes);
    for (const line of lines) {
      if (line.kind === "session") this.#reply = line.reply ?? this.#reply;
      if (line.kind === "settled") this.#settled.resolve();
      if (line.kind === "fault") throw new Error(`The agent failed: ${line.message}`);
      if (line.kind === "response") {
        const response = this.#responses.get(line.id);
        if (line.error === undefined) response?.resolve();
        else response?.reject(new Error(`The agent refused a command: ${line.error}`));
      }
    }
  }

  #recordOf(line: LogLine): Change[] {
    if (line.kind === "session") return [{ sessionLine: line.line }];
    if (line.kind !== "unknown" || this.#noted.has(line.type)) return [];
    this.#noted.add(line.type);
    return [{ event: { kind: "note", text: `pi sent an event of the unknown kind "${line.type}".` } }];
  }

  [Symbol.dispose](): void {
    this.#log[Symbol.dispose]();
  }
}
