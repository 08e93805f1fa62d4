import { LogLevel, WebClient } from "@slack/web-api";
import { z } from "zod";
import { type Clock, SECOND } from "../../../queue/clock.ts";
import { messageOf } from "../../../queue/errors.ts";
import { type Post, postId, type Receipt } from "../../../queue/records/post.ts";
import type { SlackContent } from "../../../queue/records/slack.ts";
import { type Attempt, type Outcome, REQUEST_TIMEOUT_MS } from "../channel.ts";
import { renderCard } from "./render-card.ts";

const PASSING_ERRORS = [
  "ratelimited",
  "rate_limited",
  "internal_error",
  "fatal_error",
  "service_unavailable",
  "request_timeout",
];
const NOTHING: Receipt = { id: 0, url: "" };

const RateLimited = z.object({ retryAfter: z.number() });
const Refusal = z.object({ data: z.object({ error: z.string() }) });
const refusalOf = (error: unknown) => Refusal.safeParse(error).data?.data.error;

/** Where a message is. A receipt keeps it as its `ref`. */
const Place = z.object({ channel: z.string(), ts: z.string() });
type Place = z.infer<typeof Place>;
const placeOf = (receipt: Receipt | undefined) =>
  receipt?.ref ? Place.parse(JSON.parse(receipt.ref)) : undefined;
const receiptOf = (place: unknown): Receipt => ({ ...NOTHING, ref: JSON.stringify(Place.parse(place)) });

export class Slack {
  readonly #client: WebClient;
  readonly #clock: Clock;

  constructor(token: string, apiUrl: string, clock: Clock) {
    // The outbox decides what is tried again. Left alone, the client would retry for half an hour.
    this.#client = new WebClient(token, {
      slackApiUrl: `${apiUrl}/`,
      timeout: REQUEST_TIMEOUT_MS,
      retryConfig: { retries: 0 },
      rejectRateLimitedCalls: true,
      logLevel: LogLevel.ERROR,
    });
    this.#clock = clock;
  }

  readonly publish = async (post: Post, attempt: Attempt): Promise<Outcome> => {
    const content = post.content;
    if (content.kind !== "slack") return { kind: "refused", reason: "It is not for Slack." };
    const pull = content.card.branch ? await attempt.receipt("pull") : undefined;
    if (!pull && this.#clock.now() < (content.card.awaitsPullUntil ?? 0))
      return { kind: "later", reason: "The pull request is not open yet.", waitMs: SECOND };
    try {
      return { kind: "delivered", receipt: await this.#send(post, content, attempt, pull?.url) };
    } catch (error) {
      const refusal = refusalOf(error);
      const seconds = RateLimited.safeParse(error).data?.retryAfter;
      return refusal && !PASSING_ERRORS.includes(refusal)
        ? { kind: "refused", reason: `Slack answered ${refusal}.` }
        : { kind: "later", reason: messageOf(error), waitMs: seconds && seconds * SECOND };
    }
  };

  async #send(
    { name, thread }: Post,
    content: SlackContent & { key?: string },
    attempt: Attempt,
    pullUrl?: string,
  ): Promise<Receipt> {
    const { channel, card, only, under, key } = content;
    const id = postId(name, content);
    const parent = under ? placeOf(await attempt.receipt("slack", undefined, under)) : undefined;
    const to = { channel: parent?.channel ?? channel, thread_ts: parent?.ts };
    const known =
      placeOf(await attempt.receipt("slack", key)) ??
      (attempt.isRetry ? await this.#find(id, to) : undefined);
    if (only === (known ? "create" : "edit")) return known ? receiptOf(known) : NOTHING;

    const message = { ...renderCard(id, thread, card, pullUrl), parse: "none" } as const;
    await attempt.confirm();
    if (!known)
      return receiptOf(
        await this.#client.chat.postMessage({ ...to, ...message, unfurl_links: false, unfurl_media: false }),
      );
    // If someone has deleted the card, it stays gone.
    await unless(["message_not_found"], this.#client.chat.update({ ...known, ...message }));
    return receiptOf(known);
  }

  /** A card that an earlier try may have posted. Where we may not read, a second card is better than none. */
  async #find(
    id: string,
    { channel, thread_ts }: { channel: string; thread_ts?: string },
  ): Promise<Place | undefined> {
    const { conversations } = this.#client;
    const read = await unless<{ messages?: { ts?: string; blocks?: { block_id?: string }[] }[] }>(
      ["missing_scope", "not_in_channel", "channel_not_found"],
      thread_ts
        ? conversations.replies({ channel, ts: thread_ts })
        : conversations.history({ channel, limit: 200 }),
    );
    const ts = read?.messages?.find(({ blocks }) => blocks?.[0]?.block_id === id)?.ts;
    return ts ? { channel, ts } : undefined;
  }

  /** Says what is well, or throws the fault and its fix. It posts nothing. */
  async check(channels: string[]): Promise<string> {
    const { team } = await this.#client.auth.test().catch((error: unknown) => {
      throw new Error(`${messageOf(error)}. Check SLACK_BOT_TOKEN, and that this machine can reach Slack.`);
    });
    for (const channel of channels) {
      await unless(["missing_scope"], this.#client.conversations.history({ channel, limit: 1 })).catch(
        (error: unknown) => {
          throw new Error(
            `${channel}: ${refusalOf(error) ?? messageOf(error)}. Check the id, and invite the bot to the channel.`,
          );
        },
      );
    }
    return `signed in to ${team}`;
  }
}

async function unless<Value>(refusals: string[], call: Promise<Value>): Promise<Value | undefined> {
  try {
    return await call;
  } catch (error) {
    if (refusals.includes(refusalOf(error) ?? "")) return undefined;
    throw error;
  }
}
