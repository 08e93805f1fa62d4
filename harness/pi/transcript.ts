import { randomBytes } from "node:crypto";
import { z } from "zod";
import { roughTokens } from "../../proxy/meter.ts";
import { callIdOf, type ToolCall, type ToolResult } from "../box/protocol.ts";

const Part = z.object({
  type: z.string(),
  text: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
  arguments: z.unknown().optional(),
});
const Parts = z
  .union([z.array(Part), z.string().transform((text): z.infer<typeof Part>[] => [{ type: "text", text }])])
  .catch([]);
const Entry = z.object({
  type: z.string(),
  id: z.string(),
  customType: z.string().optional(),
  content: Parts,
  message: z
    .object({
      role: z.string(),
      content: Parts,
      stopReason: z.string().optional(),
      errorMessage: z.string().optional(),
      toolCallId: z.string().optional(),
      isError: z.boolean().optional(),
    })
    .optional(),
});
type Message = NonNullable<z.infer<typeof Entry>["message"]>;

/** The model's last words. `error` says why its last message is not a whole one. */
export interface Reply {
  text: string;
  error?: string;
}

const textOf = (parts: z.infer<typeof Part>[]) =>
  parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");

/** What a run's session says so far. It is worked out from the lines alone, so any worker arrives at the same. */
export class Transcript {
  reply: Reply = { text: "" };
  /** This run's prompt is in it. */
  prompted = false;
  /** Roughly how much has been added since the model last spoke. */
  newTokens = 0;
  /** The same call has failed in the same way three times. */
  isStuck = false;
  length = 0;
  /** How many times the model has spoken in this run, and that count at each of our interjections. */
  turns = 0;
  readonly interjections = new Map<string, number>();
  readonly interjected = new Set<string>();
  readonly #inherited: number;
  readonly #open = new Map<string, ToolCall>();
  readonly #failures = new Map<string, { text: string; times: number }>();
  #lastId = "";

  /** The first `inherited` lines are earlier runs' part of the session. */
  constructor(lines: string[], inherited: number) {
    this.#inherited = inherited;
    this.length = Math.max(0, inherited - 1);
    for (const line of lines.slice(this.length)) this.add(line);
  }

  add(line: string): void {
    const { type, id, customType, content, message } = Entry.parse(JSON.parse(line));
    this.#lastId = id;
    if (++this.length <= this.#inherited) return;
    this.newTokens += roughTokens(line);
    if (type === "custom_message" && customType) {
      this.interjections.set(customType, this.turns);
      this.interjected.add(textOf(content));
    }
    if (message?.role === "user") this.prompted = true;
    if (message?.role === "assistant") this.#addReply(id, message);
    if (message?.role === "toolResult") this.#addResult(message);
  }

  /** The calls of the model's last message that have no result, by the provider's id for each. */
  get unanswered(): [string, ToolCall][] {
    return [...this.#open];
  }

  /** The line that pi would have added for this result. */
  resultLine(
    toolCallId: string,
    { name }: ToolCall,
    { content, isError = false }: ToolResult,
    now: number,
  ): string {
    const message = { role: "toolResult", toolCallId, toolName: name, content, isError, timestamp: now };
    const place = {
      id: randomBytes(4).toString("hex"),
      parentId: this.#lastId,
      timestamp: new Date(now).toISOString(),
    };
    return JSON.stringify({ type: "message", ...place, message });
  }

  #addReply(entryId: string, { content, stopReason, errorMessage }: Message): void {
    this.#open.clear();
    if (stopReason === "error" || stopReason === "aborted") {
      this.reply = { text: this.reply.text, error: errorMessage ?? "The model call was cut short." };
      return;
    }
    this.turns += 1;
    this.newTokens = 0;
    const text =
      textOf(content) + (stopReason === "length" ? "\n\n(Cut off at the model's output limit.)" : "");
    this.reply = { text: text.trim() ? text : this.reply.text };
    for (const { type, id = "", name = "", arguments: args } of content) {
      if (type === "toolCall") this.#open.set(id, { id: callIdOf(entryId, id), name, args });
    }
  }

  #addResult({ toolCallId = "", content, isError }: Message): void {
    const call = this.#open.get(toolCallId);
    this.#open.delete(toolCallId);
    const key = JSON.stringify([call?.name, call?.args]);
    const text = textOf(content);
    // A failing test is news about the code, not a failing call.
    if (!isError || /exited with code \d+\s*$/.test(text.slice(-50))) return void this.#failures.delete(key);
    const before = this.#failures.get(key);
    const times = before?.text === text ? before.times + 1 : 1;
    this.#failures.set(key, { text, times });
    this.isStuck ||= times >= 3;
  }
}

/** What one line of a session says, for searching. */
export function plainText(line: string): string {
  const { content, message } = Entry.parse(JSON.parse(line));
  if (message?.role === "system") return "";
  const parts = message?.content ?? content;
  return [
    textOf(parts),
    ...parts.flatMap((part) =>
      part.type === "toolCall" ? [`${part.name} ${JSON.stringify(part.arguments)}`] : [],
    ),
  ].join("\n");
}

/** What the people and the model said in a session, without tool calls and their results. */
export function textTurns(session: string[]): { role: string; text: string }[] {
  return session.flatMap((line) => {
    const { role = "", content = [] } = Entry.parse(JSON.parse(line)).message ?? {};
    return (role === "user" || role === "assistant") && textOf(content)
      ? [{ role, text: textOf(content) }]
      : [];
  });
}
