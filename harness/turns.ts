import { z } from "zod";
import { errorReply, jsonReply, type Route } from "../proxy/door.ts";
import { MINUTE } from "../queue/clock.ts";
import { fact } from "../queue/ledger.ts";
import { Ending } from "../queue/records/ending.ts";
import { type Interjection, QUIET_CHARS, type RelayedResult } from "./box/protocol.ts";
import type { DriveSpec } from "./drive-spec.ts";
import type { Transcript } from "./pi/transcript.ts";
import type { Cause } from "./wind-down.ts";

const WRITE_UP = "write-up";
const WRAP_UP = "wrap-up";
const MOST_REMINDERS = 3;
const TURNS_AFTER_REMINDER = 15;
/** With the back-off between them, about five minutes. */
const TRIES = 12;

const Boundary = z.object({ final: z.boolean() });
/** How the run ends if pi cannot go on from its last model call. */
const refusalFact = fact("refusal", Ending.nullable());

const saying = (id: string, text: string): Interjection => ({ id, content: [{ type: "text", text }] });

/** Decides, between turns, what the model hears next, and whether it gets another. The transcript shows what it has heard. */
export class Turns {
  readonly #spec: DriveSpec;
  readonly #transcript: Transcript;

  constructor(spec: DriveSpec, transcript: Transcript) {
    this.#spec = spec;
    this.#transcript = transcript;
  }

  get isWritingUp(): boolean {
    return this.#transcript.interjections.has(WRITE_UP);
  }

  afterwards(): Pick<RelayedResult, "terminate" | "quiet"> {
    if (this.isWritingUp) return { terminate: true };
    const { windDown, inbox } = this.#spec;
    const news =
      windDown.cause ?? this.#limitReached(QUIET_CHARS / 3) ?? inbox.waiting()[0] ?? this.#warning()[0];
    return { quiet: news === undefined };
  }

  readonly model: Route = async (request) => {
    this.#spec.onTurn(this.#transcript.length);
    const { gateway, inbox, deadlines, ledger } = this.#spec;
    const { interjections, turns } = this.#transcript;
    if (turns > (interjections.get(WRITE_UP) ?? Infinity))
      return errorReply(403, "The write-up was the last turn.");
    const held = inbox.waiting().filter((id) => interjections.has(id));
    const { ending = null, ...reply } = await gateway.call(request, {
      tries: TRIES,
      deadline: deadlines.writeUp,
      isWriteUp: this.isWritingUp,
    });
    if (ending?.kind === "failed" && ending.blame === "request" && held.length > 0)
      ending.blame = "follow-up";
    if (ending || ledger.get(refusalFact)) await ledger.set(refusalFact, ending);
    if (!ending) for (const id of held) await inbox.read(id);
    return reply;
  };

  readonly summary: Route = (request) =>
    this.#spec.gateway.call(request, { purpose: "summary", tries: 3, deadline: this.#spec.deadlines.loop });

  readonly boundary: Route = async ({ body }) => {
    const { final } = Boundary.parse(body);
    return jsonReply(200, this.#spec.secrets.redactAll(await this.#interjections(final)));
  };

  /** Once pi has settled. */
  ending(): Ending {
    const { text, error } = this.#transcript.reply;
    const { cause } = this.#spec.windDown;
    if (cause && (this.isWritingUp || cause.kind === "stopped")) return { ...cause, text };
    if (error === undefined) return { kind: "answered", text };
    return (
      this.#spec.ledger.get(refusalFact) ?? { kind: "failed", reason: `The model call failed: ${error}` }
    );
  }

  async #interjections(final: boolean): Promise<Interjection[]> {
    const { windDown, finishers = [] } = this.#spec;
    if (this.isWritingUp) return [];
    const reminder = final ? await this.#reminder() : [];
    const goesOn = !final || reminder.length > 0;
    const limit = goesOn && this.#limitReached();
    if (limit) windDown.begin({ kind: "limit", limit });
    if (windDown.cause) return goesOn ? [saying(WRITE_UP, writeUpPrompt(windDown.cause, finishers))] : [];
    // A follow-up stays unread, and gets a run of its own, if it would take the place of a finished answer.
    return goesOn ? [...reminder, ...(await this.#followUps()), ...this.#warning()] : [];
  }

  #limitReached(moreTokens = 0) {
    const { gateway, deadlines, clock } = this.#spec;
    const { isStuck, newTokens, turns, interjections } = this.#transcript;
    const reminded = interjections.get(`reminder-${this.#reminders - 1}`) ?? Infinity;
    if (isStuck) return "repeats";
    if (clock.now() >= deadlines.loop) return "time";
    return turns - reminded >= TURNS_AFTER_REMINDER ? "turns" : gateway.limitInSight(newTokens + moreTokens);
  }

  get #reminders(): number {
    return this.#transcript.interjections
      .keys()
      .filter((id) => id.startsWith("reminder-"))
      .toArray().length;
  }

  async #reminder(): Promise<Interjection[]> {
    const nth = this.#reminders;
    const text = nth < MOST_REMINDERS && !this.#spec.windDown.cause && (await this.#spec.reminder?.(nth));
    return text && !this.#transcript.interjected.has(text) ? [saying(`reminder-${nth}`, text)] : [];
  }

  #followUps(): Promise<Interjection[]> {
    const { inbox } = this.#spec;
    const unheard = inbox.waiting().filter((id) => !this.#transcript.interjections.has(id));
    return Promise.all(unheard.map(async (id) => ({ id, content: await inbox.open(id) })));
  }

  #warning(): Interjection[] {
    const { deadlines, clock } = this.#spec;
    if (clock.now() < deadlines.wrapUp || this.#transcript.interjections.has(WRAP_UP)) return [];
    const minutes = Math.ceil((deadlines.loop - clock.now()) / MINUTE);
    return [
      saying(
        WRAP_UP,
        `At most ${minutes} min are left. Start nothing new: hand in what you have, and finish.`,
      ),
    ];
  }
}

function writeUpPrompt(cause: Cause, finishers: string[]): string {
  const why =
    cause.kind === "stopped"
      ? "You have been asked to stop."
      : cause.limit === "repeats"
        ? "The same call has failed three times, so the run is ending."
        : "The run has reached a limit.";
  const tools =
    finishers.length > 0 ? `You may call ${finishers.join(" or ")}, and no other tool.` : "Call no tool.";
  return `${why} This is your last turn. ${tools} Write up what you found or did, and what remains.`;
}
