import { appendFileSync, openSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isLogged } from "../../pi/dispositions.ts";

/** The file from which any worker learns what pi did: its events, and each line of its session. */
export class EventLog {
  readonly #file: number;
  #session: ExtensionContext["sessionManager"] | undefined;
  #entries = 0;

  constructor(path: string) {
    this.#file = openSync(path, "a");
  }

  follow(session: ExtensionContext["sessionManager"]): void {
    this.#session = session;
    this.#entry(session.getHeader());
  }

  /** pi has no event that carries an ordinary entry as stored, so we look for new ones at each step. */
  catchUp(): void {
    const fresh = this.#session?.getEntries().slice(this.#entries) ?? [];
    this.#entries += fresh.length;
    for (const entry of fresh) this.#entry(entry);
  }

  /** Takes one line of pi's output. */
  event(line: string): void {
    if (!line || !isLogged(/^\{"type":"(\w+)"/.exec(line)?.[1])) return;
    this.catchUp();
    appendFileSync(this.#file, line);
  }

  #entry(entry: unknown): void {
    appendFileSync(this.#file, `${JSON.stringify({ type: "session_line", entry })}\n`);
  }
}
