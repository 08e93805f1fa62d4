import { z } from "zod";
import { type Change, fact, type Ledger, setting } from "../../queue/ledger.ts";
import type { LogLine } from "./log-line.ts";
import { LogReader } from "./log-reader.ts";
import type { Transcript } from "./transcript.ts";

/** How far the ledger has followed which box's log. It moves in the same write as the lines themselves. */
const placeFact = fact("log", z.object({ box: z.string(), offset: z.number(), settled: z.boolean() }));

export const hasSettled = (ledger: Ledger) => ledger.get(placeFact)?.settled === true;

/** Copies an agent box's session into the ledger as it grows. */
export class SessionMirror implements Disposable {
  readonly #ledger: Ledger;
  readonly #transcript: Transcript;
  readonly #box: string;
  readonly #log: LogReader;
  readonly #settled = Promise.withResolvers<void>();
  readonly #noted = new Set<string>();

  constructor(box: { id: string; logFile: string }, ledger: Ledger, transcript: Transcript) {
    this.#ledger = ledger;
    this.#transcript = transcript;
    this.#box = box.id;
    const place = ledger.get(placeFact);
    const from = place?.box === box.id ? place.offset : 0;
    this.#log = new LogReader(
      box.logFile,
      from,
      (lines, offset) => this.#handle(lines, offset),
      this.#settled.reject,
    );
    this.#settled.promise.catch(() => {});
    this.catchUp();
  }

  /** Resolves when pi has no more to do, and rejects if it breaks. */
  get settled(): Promise<void> {
    return this.#settled.promise;
  }

  /** Reads the session so far. A ledger's writes land in order, so any later write finds it recorded. */
  catchUp(): void {
    this.#log.catchUp();
  }

  #handle(lines: LogLine[], offset: number): void {
    const fault = lines.find((line) => line.kind === "fault");
    const settled = !fault && lines.some(({ kind }) => kind === "settled");
    const place = setting(placeFact, { box: this.#box, offset, settled });
    this.#ledger.write(...lines.flatMap((line) => this.#recordOf(line)), place).catch(this.#settled.reject);
    for (const line of lines) if (line.kind === "session") this.#transcript.add(line.line);
    if (fault) this.#settled.reject(new Error(`The agent failed: ${fault.message}`));
    if (settled) this.#settled.resolve();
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
