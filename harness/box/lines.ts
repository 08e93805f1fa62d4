import { MAX_LINE_BYTES } from "./protocol.ts";

/** Splits bytes on LF alone, in linear time. Node's readline also splits on U+2028, and has no size limit. */
export class LineSplitter {
  readonly #maxBytes: number;
  #parts: Buffer[] = [];
  #size = 0;

  constructor(maxBytes = MAX_LINE_BYTES) {
    this.#maxBytes = maxBytes;
  }

  /** The lines that `chunk` completes. Throws as soon as one is too long. */
  push(chunk: Buffer): string[] {
    const lines: string[] = [];
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(0x0a, start);
      const part = chunk.subarray(start, end < 0 ? undefined : end);
      this.#size += part.length;
      if (this.#size > this.#maxBytes) throw new Error(`A line is longer than ${this.#maxBytes} bytes.`);
      this.#parts.push(part);
      if (end < 0) break;
      lines.push(Buffer.concat(this.#parts).toString());
      this.#parts = [];
      this.#size = 0;
      start = end + 1;
    }
    return lines;
  }
}
