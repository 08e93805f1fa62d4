import { z } from "zod";

const Kinded = z.looseObject({ type: z.string() });

export type LogLine =
  | { kind: "session"; line: string }
  | { kind: "warm" }
  | { kind: "settled" }
  | { kind: "fault"; message: string }
  | { kind: "unknown"; type: string };

export function parseLogLine(line: string): LogLine {
  const event = Kinded.parse(JSON.parse(line));
  switch (event.type) {
    case "session_line":
      return { kind: "session", line: JSON.stringify(event.entry) };
    case "warm":
      return { kind: "warm" };
    case "agent_settled":
      return { kind: "settled" };
    case "extension_error":
      return { kind: "fault", message: String(event.error) };
    default:
      return { kind: "unknown", type: event.type };
  }
}
