import { Refusal } from "../listen.ts";

const blocksOf = (content) =>
  typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []);
const textOf = (content) =>
  blocksOf(content)
    .flatMap((block) => block.text ?? [])
    .join("\n");

/** Anthropic's Messages API. */
export const anthropic = {
  path: "/v1/messages",
  keyOf: (headers) => headers["x-api-key"],

  read(body, headers) {
    if (!headers["anthropic-version"] || !(body.max_tokens > 0))
      throw new Refusal(400, "anthropic-version and max_tokens are required");
    const turns = body.messages.flatMap(({ role, content }) => {
      const blocks = blocksOf(content);
      if (blocks.some((block) => block.type === "text" && !block.text.trim()))
        throw new Refusal(400, "text content blocks must be non-empty");
      const of = (type) => blocks.filter((block) => block.type === type);
      if (role === "assistant")
        return [
          {
            role,
            text: textOf(blocks),
            calls: of("tool_use").map(({ id, name, input }) => ({ id, name, args: input })),
          },
        ];
      const imagesIn = (list) =>
        list.filter(({ type }) => type === "image").map(({ source }) => source.media_type);
      const results = of("tool_result").map((result) => ({
        role: "tool",
        id: result.tool_use_id,
        text: textOf(result.content),
        isError: Boolean(result.is_error),
        images: imagesIn(blocksOf(result.content)),
      }));
      return [
        ...results,
        ...(results.length < blocks.length ? [{ role, text: textOf(blocks), images: imagesIn(blocks) }] : []),
      ];
    });
    return { system: textOf(body.system), tools: (body.tools ?? []).map(({ name }) => name), turns };
  },

  *write({ text, calls, usage }) {
    const event = (type, fields = {}) => `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
    const input = {
      input_tokens: usage.input,
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
    };
    yield event("message_start", {
      message: { id: "msg_1", role: "assistant", content: [], usage: { ...input, output_tokens: 1 } },
    });
    const blocks = [
      ...(text ? [[{ type: "text", text: "" }, "text_delta", "text", text]] : []),
      ...calls.map(({ id, name, args }) => [
        { type: "tool_use", id, name, input: {} },
        "input_json_delta",
        "partial_json",
        JSON.stringify(args),
      ]),
    ];
    for (const [index, [content_block, type, field, whole]] of blocks.entries()) {
      yield event("content_block_start", { index, content_block });
      for (const piece of pieces(whole))
        yield event("content_block_delta", { index, delta: { type, [field]: piece } });
      yield event("content_block_stop", { index });
    }
    yield event("message_delta", {
      delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" },
      usage: { output_tokens: usage.output },
    });
    yield event("message_stop");
  },

  writeError: (error) => `event: error\ndata: ${JSON.stringify({ type: "error", error })}\n\n`,
};

/** A text in a few fragments, as a stream brings it. */
export function pieces(text) {
  return text.match(new RegExp(`[^]{1,${Math.ceil(text.length / 3)}}`, "gu"));
}
