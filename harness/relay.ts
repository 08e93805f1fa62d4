import { z } from "zod";
import { jsonReply, type Route } from "../proxy/door.ts";
import type { Secrets } from "../proxy/secrets.ts";
import { messageOf } from "../queue/errors.ts";
import type { Ledger } from "../queue/ledger.ts";
import type { ToolCall, ToolResult } from "./box/protocol.ts";
import { textResult, type Tool } from "./tool.ts";

const Call = z.object({ id: z.string().max(100), name: z.string().max(100), args: z.unknown() });

/** Says why a call may not run, or nothing if it may. */
export type Gate = (call: ToolCall) => Promise<string | undefined>;

export interface RelayOptions {
  tools: Tool[];
  gate: Gate;
  ledger: Ledger;
  secrets: Secrets;
  /** Cuts running tools short. */
  signal: AbortSignal;
}

const failure = (text: string) => textResult(text, { isError: true });

/** The door's route for tool calls. Each is decided, recorded and run once, however often it is asked. */
export class Relay {
  readonly #options: RelayOptions;
  readonly #running = new Map<string, Promise<ToolResult>>();

  constructor(options: RelayOptions) {
    this.#options = options;
  }

  readonly route: Route = async ({ body }) => {
    const call = Call.parse(body);
    const result =
      this.#running.get(call.id) ?? this.#answer(call).finally(() => this.#running.delete(call.id));
    this.#running.set(call.id, result);
    return jsonReply(200, await result);
  };

  /** Resolves once no tool is running. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#running.values());
  }

  async #answer(call: ToolCall): Promise<ToolResult> {
    const { ledger, secrets } = this.#options;
    const stored = await ledger.callResult(call.id);
    if (stored) return JSON.parse(stored);
    if (stored === "")
      return failure("Interrupted: this call was cut short, and may or may not have taken effect.");

    const result = secrets.redactAll(await this.#decideAndRun(call));
    await ledger.write({ callId: call.id, result: JSON.stringify(result) });
    return result;
  }

  async #decideAndRun(call: ToolCall): Promise<ToolResult> {
    const { tools, gate, ledger, signal } = this.#options;
    const named = { callId: call.id, tool: call.name };
    const refuse = async (reason: string) => {
      await ledger.write({ event: { kind: "tool-refused", ...named, reason } });
      return failure(`Refused: ${reason}`);
    };

    const tool = tools.find(({ declaration }) => declaration.name === call.name);
    if (!tool) return refuse("This run has no such tool.");
    const reason = await gate(call).catch(
      (error: unknown) => `The call could not be checked. ${messageOf(error)}`,
    );
    if (reason) return refuse(reason);

    await ledger.write({ event: { kind: "tool-allowed", ...named } }, { callId: call.id, result: "" });
    try {
      signal.throwIfAborted();
      return await tool.run(call, signal);
    } catch (error) {
      return failure(messageOf(error));
    }
  }
}
