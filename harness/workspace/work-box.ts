import type { Server } from "node:net";
import type { Box } from "../sandbox/box.ts";
import { watchDisk } from "../sandbox/watch-disk.ts";
import { diskCap } from "./limits.ts";
import { type HostOptions, ToolHost } from "./tool-host.ts";

/** How often a box may outgrow its disk. Each time, it has a moment in which to write more. */
const MOST_OVERFLOWS = 3;

/** A work box in service: its tool host, its way out to the network, and the watch on its disk. */
export class WorkBox implements AsyncDisposable {
  readonly box: Box;
  readonly host: ToolHost;
  readonly #parts: AsyncDisposableStack;
  #overflows = 0;

  private constructor(box: Box, host: ToolHost, parts: AsyncDisposableStack) {
    this.box = box;
    this.host = host;
    this.#parts = parts;
  }

  static async open(box: Box, proxy: Server, options: HostOptions): Promise<WorkBox> {
    await using parts = new AsyncDisposableStack();
    parts.use(await box.listen(proxy, options.tenure.token, "net"));
    const host = parts.use(await ToolHost.open(box, options));
    const { signal } = parts.adopt(new AbortController(), (watching) => watching.abort());
    const opened = new WorkBox(box, host, parts.move());
    // It ends when the box is closed, removed or another worker's.
    watchDisk(box, options.clock, signal, (whileDown) => opened.#overflow(whileDown)).catch(() => {});
    return opened;
  }

  /** Why the model may run nothing more in it, if that is so. */
  get refusal(): string | undefined {
    return this.#overflows < MOST_OVERFLOWS
      ? undefined
      : `The box went over ${diskCap(this.box.limits)} ${MOST_OVERFLOWS} times, so it runs no more commands.`;
  }

  #overflow(whileDown: () => Promise<void>): Promise<void> {
    this.#overflows++;
    return this.host.interrupt(
      `the box went over ${diskCap(this.box.limits)}, so delete some before you go on`,
      whileDown,
    );
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#parts.disposeAsync();
  }
}
