import type * as Pi from "@earendil-works/pi-coding-agent";
import { inBox } from "../layout.ts";
import {
  type Binding,
  callIdOf,
  type Interjection,
  type ToolDeclaration,
  type RelayedResult,
  QUIET_CHARS,
} from "../protocol.ts";
import { pruning, summary } from "./compaction.ts";
import type { DoorClient } from "./door-client.ts";

type Definition = Pick<Pi.ToolDefinition, "name" | "label" | "description" | "parameters">;

/** What outlives pi's reloads of the extension. */
export interface BoxState {
  binding: Binding;
  /** Model calls are for a summary, not turns. */
  summarising: boolean;
  onBind(session: Pi.ExtensionContext["sessionManager"]): void;
}

/** Adds `/bind`, which gives pi the binding's model, prompt and tools. Every tool and every turn's end is a call to the worker. */
export function extension(library: typeof Pi, door: DoorClient, state: BoxState): Pi.ExtensionFactory {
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

  /** pi scales the images of prompts and tool results down to what providers take, but not those of these messages. */
  async function fit(part: Interjection["content"][number]): Promise<typeof part> {
    if (part.type !== "image") return part;
    const resized = await library.resizeImage(Buffer.from(part.data, "base64"), part.mimeType);
    return resized
      ? { ...part, data: resized.data, mimeType: resized.mimeType }
      : { type: "text", text: "(An image could not be read.)" };
  }

  /** Adds what the worker has to say to the session. If it says anything, the model gets another turn. */
  async function boundary(final: boolean, edits: Pi.SessionBoundaryDraft[]) {
    const said = await door.ask<Interjection[]>("/boundary", { final });
    const messages = said.map(async ({ id, content }) => {
      const fitted = await Promise.all(content.map(fit));
      return { type: "custom_message", customType: id, content: fitted, display: true } as const;
    });
    return { entries: [...edits, ...(await Promise.all(messages))], continue: said.length > 0 };
  }

  return (pi) => {
    /** What the worker said of this turn's results. */
    let relayed: RelayedResult[] = [];
    // Given here, the prompt goes out exactly as written, with no directory or model name appended.
    pi.on("before_agent_start", () => ({ systemPrompt: state.binding.systemPrompt }));
    pi.on("turn_end", (event, context) => {
      const { outcome, toolResults } = event;
      const results = relayed;
      relayed = [];
      const all = (is: (result: RelayedResult) => unknown) =>
        results.filter(is).length === toolResults.length;
      // A turn that hands in the result, like one without tools, leads to the final boundary.
      if (outcome !== "completed" || all(({ terminate }) => terminate)) return undefined;
      const isQuiet =
        all(({ quiet, isError }) => quiet && !isError) && JSON.stringify(toolResults).length <= QUIET_CHARS;
      const edits = pruning(library, state.binding, event, context.getContextUsage()?.tokens ?? 0);
      return isQuiet ? { entries: edits } : boundary(false, edits);
    });
    pi.on("agent_before_settle", (event) => (event.outcome === "completed" ? boundary(true, []) : undefined));
    pi.on("session_before_compact", async (event, context) => {
      const last = lastAssistantEntry(context.sessionManager)?.message;
      // After the last turn a summary would cost money and help nobody.
      if (
        last?.stopReason === "stop" &&
        context.sessionManager.getLeafEntry()?.id === lastAssistantEntry(context.sessionManager)?.id
      )
        return { cancel: true };
      const notes = await door.ask<string>("/notes", {});
      state.summarising = true;
      return {
        compaction: await summary(library, state.binding, event, notes).finally(
          () => (state.summarising = false),
        ),
      };
    });

    pi.registerCommand("bind", {
      async handler(_, context) {
        const { bearer, model, effort, tools } = state.binding;
        state.onBind(context.sessionManager);
        for (const tool of tools) {
          pi.registerTool({
            ...define(tool),
            outputSchema: undefined,
            async execute(toolCallId, args, signal, _onUpdate, { sessionManager }) {
              const id = callIdOf(lastAssistantEntry(sessionManager)?.id ?? "", toolCallId);
              const { quiet, ...result } = await door.ask<RelayedResult>(
                "/tools",
                { id, name: tool.name, args },
                signal,
              );
              relayed.push({ ...result, quiet });
              return { ...result, details: undefined };
            },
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

function lastAssistantEntry(session: Pi.ExtensionContext["sessionManager"]) {
  for (let entry = session.getLeafEntry(); entry; entry = session.getEntry(entry.parentId ?? "")) {
    if (entry.type === "message" && entry.message.role === "assistant")
      return { id: entry.id, message: entry.message };
  }
  return undefined;
}
