import { z } from "zod";
import { parametersOf } from "../proxy/parameters.ts";
import type { ToolCall, ToolDeclaration, ToolResult } from "./box/protocol.ts";

/** Something the model may call. It runs in the worker, or is forwarded from there. What it throws, the model reads. */
export interface Tool {
  declaration: ToolDeclaration;
  run(call: ToolCall, signal: AbortSignal): Promise<ToolResult>;
  /** For a call that began under an earlier worker. Without it, the call is answered as interrupted. */
  resume?(call: ToolCall, signal: AbortSignal): Promise<ToolResult>;
  /** The ledger has the call's result. */
  recorded?(callId: string): void;
}

export function textResult(text: string, rest: Omit<ToolResult, "content"> = {}): ToolResult {
  return { content: [{ type: "text", text }], ...rest };
}

/** One of our own tools. The schema is both what the model is shown and what its arguments are held to. */
export function defineTool<Args>(tool: {
  name: string;
  description: string;
  parameters: z.ZodType<Args>;
  /** Running it twice does no harm, or it checks its own outcome, so a call that was cut short is run again. */
  repeatable?: boolean;
  run(args: Args, signal: AbortSignal, callId: string): Promise<string | ToolResult>;
}): Tool {
  const { name, description } = tool;
  const parameters = parametersOf(tool.parameters);
  const run: Tool["run"] = async ({ id, args }, signal) => {
    const parsed = tool.parameters.safeParse(args);
    if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
    const result = await tool.run(parsed.data, signal, id);
    return typeof result === "string" ? textResult(result) : result;
  };
  return { declaration: { name, description, parameters }, run, ...(tool.repeatable && { resume: run }) };
}
