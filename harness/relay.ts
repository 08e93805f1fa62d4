import { z } from "zod";
import { jsonReply, type Route } from "../proxy/door.ts";
import type { Secrets } from "../proxy/secrets.ts";
import { messageOf } from "../queue/errors.ts";
import type { Ledger } from "../queue/ledger.ts";
import type { RelayedResult, ToolCall, ToolResult } from "./box/protocol.ts";
import { textResult, type Tool } from "./tool.ts";

const Call = z.object({ id: z.string().max(1000), name: z.string().max(200), args: z.unknown() });

export interface RelayOptions {
  tools: Tool[];
  /** Says why a call may not run, or nothing if it may. */
  gate: (call: ToolCall) => Promise<string | undefined>;
  ledger: Ledger;
  secrets: Secrets;
  /** What cuts this tool short. */
  signalFor: (tool: string) => AbortSignal;
  /** What the box should do when the turn's tools are done. */
  afterwards: () => Pick<RelayedResult, "terminate" | "quiet">;
}

const failure = (text: string) => textResult(text, { isError: true });
const INTERRUPTED = failure("Interrupted: this call was cut short, and may or may not have taken effect.");

/** The door's route for tool calls. Each is decided, recorded and run once, however often it is asked. */
export class Relay {
  readonly #options: RelayOptions;
  readonly #running = new Map<string, Promise<ToolResult>>();

  constructor(options: RelayOptions) {
    this.#options = options;
  }

  readonly route: Route = async ({ body }) => {
    const result = await this.#once(Call.parse(body), (call) => this.#decideAndRun(call));
    return jsonReply(200, { ...result, ...this.#options.afterwards() });
  };

  /** What became of a call whose agent died. One that never began is not started: pi had not checked its arguments. */
  outcomeOf(call: ToolCall): Promise<ToolResult> {
    return this.#once(call, async () => failure("Interrupted before it began. Call it again."));
  }

  /** Resolves once no tool is running. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#running.values());
  }

  #once(call: ToolCall, whenNew: (call: ToolCall) => Promise<ToolResult>): Promise<ToolResult> {
    const result =
      this.#running.get(call.id) ?? this.#answer(call, whenNew).finally(() => this.#running.delete(call.id));
    this.#running.set(call.id, result);
    return result;
  }

  async #answer(call: ToolCall, whenNew: (call: ToolCall) => Promise<ToolResult>): Promise<ToolResult> {
    const { ledger, secrets, signalFor } = this.#options;
    const stored = await ledger.callResult(call.id);
    if (stored) return JSON.parse(stored);

    const tool = this.#toolFor(call);
    const outcome =
      stored === null
        ? whenNew(call)
        : (tool?.resume?.(call, signalFor(call.name)) ?? Promise.resolve(INTERRUPTED));
    const result = secrets.redactAll(await outcome.catch((error: unknown) => failure(messageOf(error))));
    await ledger.write({ callId: call.id, result: JSON.stringify(result) });
    tool?.recorded?.(call.id);
    return result;
  }

  async #decideAndRun(call: ToolCall): Promise<ToolResult> {
    const { gate, ledger, signalFor } = this.#options;
    const named = { callId: call.id, tool: call.name };
    const tool = this.#toolFor(call);
    const reason = await gate(call).catch(
      (error: unknown) => `The call could not be checked. ${messageOf(error)}`,
    );
    if (reason || !tool) {
      await ledger.write({ event: { kind: "tool-refused", ...named, reason: reason ?? "" } });
      return failure(`Refused: ${reason}`);
    }
    await ledger.write({ event: { kind: "tool-allowed", ...named } }, { callId: call.id, result: "" });
    const signal = signalFor(call.name);
    signal.throwIfAborted();
    return tool.run(call, signal);
  }

  #toolFor({ name }: ToolCall): Tool | undefined {
    return this.#options.tools.find(({ declaration }) => declaration.name === name);
  }
}
