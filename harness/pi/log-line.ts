import { z } from "zod";

const Kinded = z.looseObject({ type: z.string() });
const Response = z.object({ id: z.string().optional(), success: z.boolean(), error: z.string().optional() });
const AssistantEntry = z.object({
  message: z.object({
    role: z.literal("assistant"),
    content: z.array(z.object({ type: z.string(), text: z.string().optional() })),
    stopReason: z.string(),
    errorMessage: z.string().optional(),
  }),
});

/** The model's last message. `error` says why it is not a whole one. */
export interface Reply {
  text: string;
  error?: string;
}

export type LogLine =
  | { kind: "session"; line: string; reply?: Reply }
  | { kind: "response"; id: string | undefined; error: string | undefined }
  | { kind: "settled" }
  | { kind: "fault"; message: string }
  | { kind: "unknown"; type: string };

export function parseLogLine(line: string): LogLine {
  const event = Kinded.parse(JSON.parse(line));
  switch (event.type) {
    case "session_line":
      return { kind: "session", line: JSON.stringify(event.entry), reply: replyIn(event.entry) };
    case "response": {
      const { id, success, error } = Response.parse(event);
      return { kind: "response", id, error: success ? undefined : (error ?? "No reason was given.") };
    }
    case "agent_settled":
      return { kind: "settled" };
    case "extension_error":
      return { kind: "fault", message: String(event.error) };
    default:
      return { kind: "unknown", type: event.type };
  }
}

function replyIn(entry: unknown): Reply | undefined {
  const message = AssistantEntry.safeParse(entry).data?.message;
  if (!message) return undefined;
  const text = message.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
  switch (message.stopReason) {
    case "error":
    case "aborted":
      return { text, error: message.errorMessage ?? "The model call was cut short." };
    case "length":
      return { text: text && `${text}\n\n(Cut off at the model's output limit.)` };
    default:
      return { text };
  }
}
