import { closeSync, type FSWatcher, openSync, readSync, watch } from "node:fs";
import { LineSplitter } from "../box/lines.ts";
import { type LogLine, parseLogLine } from "./log-line.ts";

const CHUNK_BYTES = 64 * 2 ** 10;

/** Follows an agent box's log. The box can write to the file, but cannot replace it. */
export class LogReader implements Disposable {
  readonly #file: number;
  readonly #watcher: FSWatcher;
  readonly #lines = new LineSplitter();
  readonly #onLines: (lines: LogLine[], offset: number) => void;
  readonly #onError: (error: unknown) => void;
  #offset: number;
  /** The end of the last whole line. */
  #consumed: number;
  #closed = false;

  constructor(
    path: string,
    from: number,
    onLines: (lines: LogLine[], offset: number) => void,
    onError: (error: unknown) => void,
  ) {
    this.#offset = this.#consumed = from;
    this.#file = openSync(path, "r");
    this.#onLines = onLines;
    this.#onError = onError;
    this.#watcher = watch(path, () => this.catchUp());
  }

  /** Hands over every line written so far. */
  catchUp(): void {
    try {
      const lines = this.#read();
      if (lines.length > 0) this.#onLines(lines.map(parseLogLine), this.#consumed);
    } catch (error) {
      this.#onError(error);
    }
  }

  // Synchronous: the bytes were just written, so they are in memory, and the thread pool would only add delay.
  #read(): string[] {
    const lines: string[] = [];
    while (!this.#closed) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const size = readSync(this.#file, chunk, 0, CHUNK_BYTES, this.#offset);
      this.#offset += size;
      lines.push(...this.#lines.push(chunk.subarray(0, size)));
      if (size < CHUNK_BYTES) break;
    }
    for (const line of lines) this.#consumed += Buffer.byteLength(line) + 1;
    return lines;
  }

  [Symbol.dispose](): void {
    this.#closed = true;
    this.#watcher.close();
    closeSync(this.#file);
  }
}
