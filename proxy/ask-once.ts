import type { Api } from "@earendil-works/pi-ai";
import { completeSimple } from "@earendil-works/pi-ai/compat";
import { z } from "zod";
import type { ModelGateway } from "./model-gateway.ts";
import { parametersOf } from "./parameters.ts";

export interface Question<Answer> {
  /** The name of the tool that the model answers with. It labels the call in the ledger, too. */
  name: string;
  system: string;
  prompt: string;
  schema: z.ZodType<Answer>;
}

/** One small, metered, structured call, with no box and no second try. Throws unless the model answers in the schema. */
export async function askOnce<Answer>(
  gateway: ModelGateway,
  question: Question<Answer>,
  signal: AbortSignal,
): Promise<Answer> {
  const { name, system, prompt, schema } = question;
  const parameters = parametersOf(schema);
  const throughGateway: typeof fetch = async (_url, init) => {
    const text = z.string().parse(init?.body);
    const request = {
      headers: Object.fromEntries(new Headers(init?.headers)),
      text,
      body: JSON.parse(text),
      signal,
    };
    const { status, contentType, body } = await gateway.call(request, {
      purpose: name,
      tries: 1,
      deadline: 0,
    });
    return new Response(body.toString(), { status, headers: { "content-type": contentType } });
  };
  const reply = await completeSimple<Api>(
    gateway.access.model,
    {
      systemPrompt: `${system}\nAnswer only by calling ${name}.`,
      messages: [{ role: "user", content: prompt, timestamp: 0 }],
      tools: [{ name, description: "Gives your answer.", parameters }],
    },
    {
      apiKey: "the gateway has it",
      fetch: throughGateway,
      maxTokens: 1000,
      maxRetries: 0,
      cacheRetention: "none",
      signal,
    },
  );
  const call = reply.content.find((part) => part.type === "toolCall");
  if (!call) throw new Error(reply.errorMessage ?? "The model did not call the tool.");
  return schema.parse(call.arguments);
}
