import { appendFileSync, openSync } from "node:fs";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";

/** The file from which any worker learns what pi did: its events, and each line of its session. */
export class EventLog {
  readonly #file: number;
  #session: ExtensionContext["sessionManager"] | undefined;
  #entries = 0;

  constructor(path: string) {
    this.#file = openSync(path, "a");
  }

  /** `known` is how many lines of the session the ledger has already, its header among them. */
  follow(session: ExtensionContext["sessionManager"], known: number): void {
    this.#session = session;
    this.#entries = Math.max(0, known - 1);
    if (known === 0) this.#append({ type: "session_line", entry: session.getHeader() });
  }

  /** pi has no event that carries an ordinary entry as stored, so we look for new ones at each step. */
  catchUp(): void {
    const fresh = this.#session?.getEntries().slice(this.#entries) ?? [];
    this.#entries += fresh.length;
    for (const entry of fresh) this.#append({ type: "session_line", entry });
  }

  event(event: object): void {
    this.catchUp();
    this.#append(event);
  }

  #append(record: object): void {
    appendFileSync(this.#file, `${JSON.stringify(record)}\n`);
  }
}
