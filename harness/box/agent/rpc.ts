import { EventEmitter, once } from "node:events";
import { PassThrough } from "node:stream";
import type { RpcCommand } from "@earendil-works/pi-coding-agent";
import { isLogged } from "../../pi/dispositions.ts";

/** pi's RPC mode, spoken from inside its own process: this takes the place of stdin and stdout. */
export class Rpc {
  /** Hears each event that is not dropped. */
  listener: (event: object) => void = () => {};
  readonly #stdin = new PassThrough();
  readonly #events = new EventEmitter();

  constructor() {
    Object.defineProperty(process, "stdin", { value: this.#stdin });
    process.stdout.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
      const line = String(chunk);
      if (line && isLogged(/^\{"type":"(\w+)"/.exec(line)?.[1])) {
        const event = JSON.parse(line);
        this.#events.emit(`pi:${event.type}`, event);
        if (event.type !== "response") this.listener(event);
      }
      const done = rest.at(-1);
      if (typeof done === "function") done();
      return true;
    };
  }

  /** pi handles commands concurrently, so send the next only when this has resolved. */
  async send(command: RpcCommand): Promise<void> {
    const answered = once(this.#events, "pi:response");
    this.#stdin.write(`${JSON.stringify(command)}\n`);
    const [{ success, error }] = await answered;
    if (!success) throw new Error(`pi refused ${command.type}: ${error}`);
  }

  async settled(): Promise<void> {
    await once(this.#events, "pi:agent_settled");
  }
}
