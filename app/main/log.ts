import { type DestinationStream, type Logger, pino } from "pino";
import pretty from "pino-pretty";
import type { Secrets } from "../../proxy/secrets.ts";

/** JSON lines, or plain ones at a terminal. No secret and no webhook payload gets in. */
export function createLog(level: string, secrets: Secrets, destination?: DestinationStream): Logger {
  return pino(
    {
      level,
      base: undefined,
      redact: { paths: ["event", "err.event", "err.request", "err.response", "err.command"], remove: true },
      hooks: { streamWrite: (line) => secrets.redact(line) },
    },
    destination ??
      (process.stderr.isTTY
        ? pretty({ destination: 2, sync: true, singleLine: true })
        : pino.destination({ dest: 2, sync: false })),
  );
}
