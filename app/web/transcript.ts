// A run's record as a list of steps, for the page and the terminal alike.
import { z } from "zod";
import { callIdOf } from "../../harness/box/protocol.ts";
import type { State } from "../../queue/history.ts";
import type { RunRecord } from "../../queue/ledger.ts";
import type { RecordedEvent } from "../../queue/records/event.ts";
import { inheritedFact } from "../worker/sessions.ts";

const Time = z.iso.datetime().transform(Date.parse);
const Block = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("thinking"), thinking: z.string() }),
    z.object({ type: z.literal("image") }),
    z.object({
      type: z.literal("toolCall"),
      id: z.string(),
      name: z.string(),
      arguments: z.record(z.string(), z.unknown()).catch({}),
    }),
  ])
  .catch({ type: "text", text: "" });
const Content = z.union([z.string().transform((text) => [{ type: "text" as const, text }]), z.array(Block)]);
const Message = z.discriminatedUnion("role", [
  z.object({ role: z.literal("user"), content: Content }),
  z.object({ role: z.literal("assistant"), content: Content, errorMessage: z.string().optional() }),
  z.object({
    role: z.literal("toolResult"),
    content: Content,
    toolCallId: z.string(),
    isError: z.boolean().default(false),
  }),
]);
/** The entries of a session that a reader cares about. */
const Entry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message"), id: z.string(), timestamp: Time, message: Message }),
  z.object({ type: z.literal("custom_message"), timestamp: Time, content: Content }),
  z.object({ type: z.literal("compaction"), timestamp: Time, summary: z.string(), tokensBefore: z.number() }),
]);

export interface Call {
  id: string;
  tool: string;
  args: Record<string, unknown>;
  startedAt?: number;
  refusal?: string;
  result?: { at: number; text: string; isError: boolean };
}

export type Step = { at: number } & (
  | { kind: "prompt"; text: string }
  | { kind: "turn"; number: number; text: string; thinking: string; error?: string; calls: Call[] }
  | { kind: "compaction"; summary: string; tokensBefore: number }
  | { kind: "notice"; text: string }
);

export type Log = Pick<RunRecord, "session" | "events" | "get">;

export function stateOf({ ending, events }: RunRecord): State {
  return ending?.kind ?? (events.length > 0 ? "running" : "waiting");
}

const textOf = (content: z.infer<typeof Content>) =>
  content
    .flatMap((block) => (block.type === "text" ? [block.text] : block.type === "image" ? ["(an image)"] : []))
    .join("\n");

/** The run's own steps, without those of the session that it continues. */
export function stepsOf(record: Log): Step[] {
  const { events } = record;
  const steps: Step[] = [];
  const calls = new Map<string, Call>();
  let number = 0;
  for (const line of record.session.slice(record.get(inheritedFact)?.lines)) {
    const entry = Entry.safeParse(JSON.parse(line)).data;
    if (!entry) continue;
    const at = entry.timestamp;
    if (entry.type === "compaction") {
      steps.push({ kind: "compaction", at, summary: entry.summary, tokensBefore: entry.tokensBefore });
      continue;
    }
    const message =
      entry.type === "message" ? entry.message : { role: "user" as const, content: entry.content };
    const text = textOf(message.content);
    if (message.role === "user") {
      steps.push({ kind: "prompt", at, text });
    } else if (message.role === "toolResult") {
      const call = calls.get(message.toolCallId);
      if (call) call.result = { at, text, isError: message.isError };
    } else {
      const own = message.content.flatMap((block) =>
        block.type === "toolCall" ? [{ id: block.id, tool: block.name, args: block.arguments }] : [],
      );
      // A result names its call as the provider did, and an event as the worker did.
      const entryId = "id" in entry ? entry.id : "";
      for (const call of own) calls.set(call.id, call).set(callIdOf(entryId, call.id), call);
      const thinking = message.content.flatMap((block) =>
        block.type === "thinking" ? [block.thinking] : [],
      );
      const error = message.errorMessage;
      steps.push({
        kind: "turn",
        at,
        number: ++number,
        text,
        thinking: thinking.join("\n"),
        error,
        calls: own,
      });
    }
  }

  for (const event of events) {
    const call = "callId" in event && calls.get(event.callId);
    if (call && event.kind === "tool-allowed") call.startedAt ??= event.at;
    if (call && event.kind === "tool-refused") call.refusal = event.reason;
  }
  return interleave(steps, events.flatMap(noticeOf));
}

function noticeOf(event: RecordedEvent): Step[] {
  const text =
    (event.kind === "note" && event.text) ||
    (event.kind === "claimed" && event.token > 1 && `Taken over by a worker on host ${event.host}.`) ||
    (event.kind === "model-call" && event.status >= 400 && `The provider answered ${event.status}.`);
  return text ? [{ kind: "notice", at: event.at, text }] : [];
}

/** Merges by time, and keeps each list's own order even where hosts' clocks disagree. */
function interleave(steps: Step[], notices: Step[]): Step[] {
  const merged = steps.flatMap((step) => {
    const later = notices.findIndex(({ at }) => at > step.at);
    return [...notices.splice(0, later < 0 ? notices.length : later), step];
  });
  return [...merged, ...notices];
}

/** The argument that says most about a call, on one line. */
export function gistOf({ args }: Call): string {
  const gist = [args.command, args.pattern, args.path, ...Object.values(args)].find(
    (one) => typeof one === "string",
  );
  return (gist ?? "").slice(0, 200).replaceAll(/\s+/g, " ").toWellFormed();
}

const Edits = z.array(z.object({ oldText: z.string(), newText: z.string() }));

/** What a call that succeeded did to a file, as the lines of a diff. */
export function changeOf({ tool, args, result }: Call): string | undefined {
  if (!result || result.isError) return undefined;
  const marked = (sign: string, text: string) =>
    text ? [text.replace(/\n$/, "").replaceAll(/^/gm, sign)] : [];
  if (tool === "write" && typeof args.content === "string") return marked("+", args.content)[0];
  const edits = tool === "edit" ? Edits.safeParse(args.edits).data : undefined;
  return edits
    ?.map(({ oldText, newText }) => [...marked("-", oldText), ...marked("+", newText)].join("\n"))
    .join("\n@@\n");
}
