import { z } from "zod";
import type { Tokens } from "../../queue/records/event.ts";
import { capped, POLICY_REFUSAL, ProviderError, type Wire } from "./wire.ts";

const count = z.number().nullish();
const Cached = z.object({ cached_tokens: count, cache_write_tokens: count }).nullish();

/** These wires count cached tokens inside the input. We count them apart. */
function tokensOf(input: number, output: number, cached: z.infer<typeof Cached>): Tokens {
  const [cacheRead, cacheWrite] = [cached?.cached_tokens ?? 0, cached?.cache_write_tokens ?? 0];
  return { input: Math.max(0, input - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}

const common = {
  forwardedHeaders: ["session_id", "x-session-id", "x-session-affinity", "x-client-request-id"],
  authHeaders: (apiKey: string) => ({ authorization: `Bearer ${apiKey}` }),
};

/** Moonshot and DeepSeek have their own names for cached tokens, and Moonshot puts the usage in the choice. */
const Usage = z
  .object({
    prompt_tokens: count,
    completion_tokens: count,
    prompt_tokens_details: Cached,
    cached_tokens: count,
    prompt_cache_hit_tokens: count,
  })
  .nullish();
const Chunk = z.object({
  choices: z.array(z.object({ finish_reason: z.string().nullish(), usage: Usage })).nullish(),
  usage: Usage,
  error: ProviderError.nullish(),
});
const FAILED: Record<string, ProviderError | undefined> = {
  content_filter: POLICY_REFUSAL,
  network_error: { message: "The provider lost its connection to the model." },
  error: { message: "The provider's stream failed." },
};

export const openaiCompletions: Wire = {
  ...common,
  path: "/chat/completions",

  // Servers differ in the name of the cap, and pi knows which. `models` is OpenRouter's list of fallbacks.
  pin({ models: _, n: _n, ...body }, { id, maxTokens }) {
    const cap = "max_tokens" in body ? "max_tokens" : "max_completion_tokens";
    return { ...body, model: id, [cap]: capped(body[cap], maxTokens), stream: true };
  },

  read(data, reading) {
    if (data === "[DONE]") return;
    const { choices, error, ...chunk } = Chunk.parse(JSON.parse(data));
    const usage = chunk.usage ?? choices?.[0]?.usage;
    const finish = choices?.[0]?.finish_reason;
    reading.answering ||= Boolean(choices?.length);
    reading.complete ||= Boolean(finish);
    reading.error ??= error ?? FAILED[finish ?? ""];
    if (usage)
      reading.tokens = tokensOf(
        usage.prompt_tokens ?? 0,
        usage.completion_tokens ?? 0,
        usage.prompt_tokens_details ?? {
          cached_tokens: usage.cached_tokens ?? usage.prompt_cache_hit_tokens,
        },
      );
  },
};

const Event = z.looseObject({
  type: z.string(),
  error: ProviderError.nullish(),
  response: z
    .object({
      usage: z.object({ input_tokens: count, output_tokens: count, input_tokens_details: Cached }).nullish(),
      error: ProviderError.nullish(),
      incomplete_details: z.object({ reason: z.string().nullish() }).nullish(),
    })
    .optional(),
});

export const openaiResponses: Wire = {
  ...common,
  path: "/responses",

  pin: (body, { id, maxTokens }) => ({
    ...body,
    model: id,
    max_output_tokens: capped(body.max_output_tokens, maxTokens),
    stream: true,
    store: false,
  }),

  read(data, reading) {
    if (data === "[DONE]") return;
    const event = Event.parse(JSON.parse(data));
    const { usage, error, incomplete_details } = event.response ?? {};
    reading.answering ||= event.type === "response.output_item.added";
    reading.complete ||= event.type === "response.completed" || event.type === "response.incomplete";
    reading.error ??=
      event.type === "error" ? (event.error ?? ProviderError.parse(event)) : (error ?? undefined);
    if (incomplete_details?.reason === "content_filter") reading.error = POLICY_REFUSAL;
    if (usage)
      reading.tokens = tokensOf(
        usage.input_tokens ?? 0,
        usage.output_tokens ?? 0,
        usage.input_tokens_details,
      );
  },
};
