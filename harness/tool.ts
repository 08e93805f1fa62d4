import { z } from "zod";
import type { ToolCall, ToolDeclaration, ToolResult } from "./box/protocol.ts";

/** Something the model may call. It runs in the worker, or is forwarded from there. What it throws, the model reads. */
export interface Tool {
  declaration: ToolDeclaration;
  run(call: ToolCall, signal: AbortSignal): Promise<ToolResult>;
}

export function textResult(text: string, rest: Omit<ToolResult, "content"> = {}): ToolResult {
  return { content: [{ type: "text", text }], ...rest };
}

/** One of our own tools. The schema is both what the model is shown and what its arguments are held to. */
export function defineTool<Args>(tool: {
  name: string;
  description: string;
  parameters: z.ZodType<Args>;
  run(args: Args, signal: AbortSignal): Promise<string | ToolResult>;
}): Tool {
  const { name, description } = tool;
  const { $schema: _, ...parameters } = z.toJSONSchema(tool.parameters, { io: "input" });
  return {
    declaration: { name, description, parameters },
    async run({ args }, signal) {
      const parsed = tool.parameters.safeParse(args);
      if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
      const result = await tool.run(parsed.data, signal);
      return typeof result === "string" ? textResult(result) : result;
    },
  };
}
