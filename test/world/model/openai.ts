import { pieces } from "./anthropic.ts";

const partsOf = (content) => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const textOf = (content) =>
  partsOf(content)
    .flatMap((part) => part.text ?? [])
    .join("\n");
const imagesIn = (content) =>
  partsOf(content).flatMap(
    ({ image_url }) => /^data:([^;]+)/.exec(image_url?.url ?? image_url ?? "")?.[1] ?? [],
  );
const isSystem = ({ role }) => role === "system" || role === "developer";
const keyOf = (headers) => headers.authorization?.replace("Bearer ", "");
const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const inputOf = (usage) => usage.input + usage.cacheRead + usage.cacheWrite;
const cachedOf = (usage) => ({ cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite });

export const openaiCompletions = {
  path: "/v1/chat/completions",
  keyOf,

  read({ messages, tools = [] }) {
    const turns = messages
      .filter((message) => !isSystem(message))
      .map(({ role, content, tool_calls = [], tool_call_id }) => ({
        role,
        id: tool_call_id,
        text: textOf(content),
        images: imagesIn(content),
        calls: tool_calls.map(({ id, function: { name, arguments: args } }) => ({
          id,
          name,
          args: JSON.parse(args),
        })),
      }));
    return {
      system: textOf(messages.find(isSystem)?.content),
      tools: tools.map((tool) => tool.function.name),
      turns,
    };
  },

  *write({ text, calls, usage }) {
    const chunk = (delta, finish_reason = null) =>
      data({ id: "chat_1", choices: [{ index: 0, delta, finish_reason }] });
    yield chunk({ role: "assistant" });
    for (const content of text ? pieces(text) : []) yield chunk({ content });
    for (const [index, { id, name, args }] of calls.entries()) {
      yield chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
      for (const piece of pieces(JSON.stringify(args)))
        yield chunk({ tool_calls: [{ index, function: { arguments: piece } }] });
    }
    yield chunk({}, calls.length > 0 ? "tool_calls" : "stop");
    yield data({
      choices: [],
      usage: {
        prompt_tokens: inputOf(usage),
        completion_tokens: usage.output,
        prompt_tokens_details: cachedOf(usage),
      },
    });
    yield "data: [DONE]\n\n";
  },

  writeError: (error) => data({ error }),
};

export const openaiResponses = {
  path: "/v1/responses",
  keyOf,

  read({ input, tools = [], instructions }) {
    const turns = [];
    for (const item of input.filter((one) => !isSystem(one))) {
      if (item.type === "function_call") {
        if (turns.at(-1)?.role !== "assistant") turns.push({ role: "assistant", text: "", calls: [] });
        turns.at(-1).calls.push({ id: item.call_id, name: item.name, args: JSON.parse(item.arguments) });
      } else if (item.type === "function_call_output") {
        turns.push({ role: "tool", id: item.call_id, text: textOf(item.output) });
      } else {
        turns.push({
          role: item.role,
          text: textOf(item.content),
          images: imagesIn(item.content),
          calls: [],
        });
      }
    }
    return {
      system: instructions ?? textOf(input.find(isSystem)?.content),
      tools: tools.map(({ name }) => name),
      turns,
    };
  },

  *write({ text, calls, usage }) {
    const event = (type, fields) =>
      `event: response.${type}\n${data({ type: `response.${type}`, ...fields })}`;
    yield event("created", { response: { id: "resp_1", status: "in_progress" } });
    const message = { type: "message", id: "msg_1", role: "assistant" };
    const items = [
      ...(text
        ? [
            [
              { ...message, content: [] },
              "output_text",
              text,
              { content: [{ type: "output_text", text, annotations: [] }] },
            ],
          ]
        : []),
      ...calls.map(({ id, name, args }) => {
        const whole = JSON.stringify(args);
        return [
          { type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: "" },
          "function_call_arguments",
          whole,
          { arguments: whole },
        ];
      }),
    ];
    for (const [output_index, [item, kind, whole, done]] of items.entries()) {
      yield event("output_item.added", { output_index, item });
      for (const delta of pieces(whole))
        yield event(`${kind}.delta`, { output_index, item_id: item.id, content_index: 0, delta });
      yield event("output_item.done", { output_index, item: { ...item, ...done, status: "completed" } });
    }
    const counts = {
      input_tokens: inputOf(usage),
      output_tokens: usage.output,
      input_tokens_details: cachedOf(usage),
    };
    yield event("completed", { response: { id: "resp_1", status: "completed", usage: counts } });
  },

  writeError: (error) => `event: error\n${data({ code: error.type, ...error, type: "error" })}`,
};
