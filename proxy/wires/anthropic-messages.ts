import { z } from "zod";
import { capped, POLICY_REFUSAL, ProviderError, type Wire } from "./wire.ts";

const count = z.number().nullish();
const Usage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
const Event = z.object({
  type: z.string(),
  usage: Usage.optional(),
  message: z.object({ usage: Usage.optional() }).optional(),
  delta: z.object({ stop_reason: z.string().nullish() }).optional(),
  error: ProviderError.optional(),
});

export const anthropicMessages: Wire = {
  path: "/v1/messages?beta=true",
  forwardedHeaders: ["anthropic-version", "anthropic-beta", "x-session-id", "x-session-affinity"],
  authHeaders: (apiKey) => ({ "x-api-key": apiKey }),

  // `fallbacks` would let the provider answer with another model, at another price.
  pin: ({ fallbacks: _, ...body }, { id, maxTokens }) => ({
    ...body,
    model: id,
    max_tokens: capped(body.max_tokens, maxTokens),
    stream: true,
  }),

  read(data, reading) {
    // Some gateways close this wire's stream as they close OpenAI's.
    if (data === "[DONE]") return;
    const event = Event.parse(JSON.parse(data));
    if (event.type === "message_stop") reading.complete = true;
    reading.answering ||= event.type === "content_block_start";
    reading.error ??= event.delta?.stop_reason === "refusal" ? POLICY_REFUSAL : event.error;

    // Counts are cumulative, and a later event may leave some out.
    const usage = event.usage ?? event.message?.usage;
    const { tokens } = reading;
    tokens.input = usage?.input_tokens ?? tokens.input;
    tokens.output = usage?.output_tokens ?? tokens.output;
    tokens.cacheRead = usage?.cache_read_input_tokens ?? tokens.cacheRead;
    tokens.cacheWrite = usage?.cache_creation_input_tokens ?? tokens.cacheWrite;
  },
};
