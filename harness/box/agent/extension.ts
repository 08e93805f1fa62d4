import { randomUUID } from "node:crypto";
import type * as Pi from "@earendil-works/pi-coding-agent";
import { inBox } from "../layout.ts";
import type { Binding, ToolCall, ToolDeclaration, ToolResult } from "../protocol.ts";
import type { WorkerSocket } from "../worker-socket.ts";
import { post } from "./door-client.ts";
import type { EventLog } from "./event-log.ts";

type Definition = Pick<Pi.ToolDefinition, "name" | "label" | "description" | "parameters">;

/** Adds `/bind`, which gives a blank pi its model, prompt and tools. Every tool is a call to the worker. */
export function extension(library: typeof Pi, worker: WorkerSocket, log: EventLog): Pi.ExtensionFactory {
  const own = {
    read: library.createReadToolDefinition,
    bash: library.createBashToolDefinition,
    edit: library.createEditToolDefinition,
    write: library.createWriteToolDefinition,
    grep: library.createGrepToolDefinition,
    find: library.createFindToolDefinition,
    ls: library.createLsToolDefinition,
  };
  const define = (tool: ToolDeclaration): Definition =>
    "parameters" in tool ? { ...tool, label: tool.name } : own[tool.name](inBox.workspace);

  async function relay(bearer: string, call: ToolCall, signal: AbortSignal | undefined): Promise<ToolResult> {
    log.catchUp();
    const headers = { authorization: `Bearer ${bearer}` };
    const answer = await post(worker, { path: "/tools", headers, body: JSON.stringify(call), signal });
    if (answer.status !== 200) throw new Error(`The tool call failed: ${answer.body.toString()}`);
    return JSON.parse(answer.body.toString());
  }

  return (pi) => {
    let systemPrompt = "";
    // Given here, the prompt goes out exactly as written, with no directory or model name appended.
    pi.on("before_agent_start", () => ({ systemPrompt }));

    pi.registerCommand("bind", {
      async handler(json, context) {
        const { bearer, model, effort, tools, ...binding }: Binding = JSON.parse(json);
        systemPrompt = binding.systemPrompt;
        log.follow(context.sessionManager);

        for (const tool of tools) {
          pi.registerTool({
            ...define(tool),
            outputSchema: undefined,
            // The id is our own, because some providers give the same one to many calls.
            execute: async (_, args, signal) => ({
              ...(await relay(bearer, { id: randomUUID(), name: tool.name, args }, signal)),
              details: undefined,
            }),
          });
        }
        pi.setActiveTools(tools.map(({ name }) => name));

        // pi is told the provider's real name and URL, from which it picks the request's dialect.
        const { provider, baseUrl, api } = model;
        pi.registerProvider(provider, { baseUrl, api, apiKey: bearer, models: [model] });
        if (!(await pi.setModel(model))) throw new Error(`pi refused the model ${provider}/${model.id}.`);
        pi.setThinkingLevel(effort);
      },
    });
  };
}
