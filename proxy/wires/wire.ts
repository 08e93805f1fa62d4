import { z } from "zod";
import type { Tokens } from "../../queue/records/event.ts";

/** An error as providers give it. Each uses `type`, `code` or both. */
export const ProviderError = z.object({
  message: z.string().catch(""),
  type: z.string().nullish(),
  code: z.union([z.string(), z.number()]).nullish(),
  /** OpenRouter puts the words of the provider behind it here. */
  metadata: z.object({ raw: z.string() }).optional().catch(undefined),
});
export type ProviderError = z.infer<typeof ProviderError>;

export const POLICY_REFUSAL: ProviderError = {
  code: "content_filter",
  message: "The model declined to answer.",
};

/** What a response has said so far. */
export interface Reading {
  tokens: Tokens;
  /** The provider has begun to send the answer itself. */
  answering: boolean;
  /** The provider sent its closing event. */
  complete: boolean;
  /** An error that came inside a 200 response. */
  error?: ProviderError;
}

/** One provider protocol, as far as the door needs to know it. */
export interface Wire {
  /** Appended to the provider's base URL. */
  path: string;
  /** pi's request headers that the provider needs. No others are forwarded. */
  forwardedHeaders: string[];
  authHeaders(apiKey: string): Record<string, string>;
  /** The request with the run's model and output cap, whatever it asked for. */
  pin(body: Record<string, unknown>, model: { id: string; maxTokens: number }): Record<string, unknown>;
  /** Adds the data of one server-sent event to the reading. */
  read(data: string, reading: Reading): void;
}

export const capped = (asked: unknown, cap: number) =>
  typeof asked === "number" ? Math.min(asked, cap) : cap;
