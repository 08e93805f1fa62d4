import { z } from "zod";
import type { Wire } from "./wire.ts";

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
  error: z.object({ message: z.string() }).optional(),
});

export const anthropicMessages: Wire = {
  path: "/v1/messages?beta=true",
  forwardedHeaders: ["anthropic-version", "anthropic-beta", "x-session-id", "x-session-affinity"],
  authHeaders: (apiKey) => ({ "x-api-key": apiKey }),

  // `fallbacks` would let the provider answer with another model, at another price.
  pin: ({ fallbacks: _, ...body }, { id, maxTokens }) => ({
    ...body,
    model: id,
    max_tokens: typeof body.max_tokens === "number" ? Math.min(body.max_tokens, maxTokens) : maxTokens,
    stream: true,
  }),

  read(data, reading) {
    // Some gateways close this wire's stream as they close OpenAI's.
    if (data === "[DONE]") return;
    const event = Event.parse(JSON.parse(data));
    if (event.type === "message_stop") reading.complete = true;
    if (event.error) reading.error = event.error.message;

    // Counts are cumulative, and a later event may leave some out.
    const usage = event.usage ?? event.message?.usage;
    const { tokens } = reading;
    tokens.input = usage?.input_tokens ?? tokens.input;
    tokens.output = usage?.output_tokens ?? tokens.output;
    tokens.cacheRead = usage?.cache_read_input_tokens ?? tokens.cacheRead;
    tokens.cacheWrite = usage?.cache_creation_input_tokens ?? tokens.cacheWrite;
  },
};
