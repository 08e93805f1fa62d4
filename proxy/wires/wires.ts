import { anthropicMessages } from "./anthropic-messages.ts";
import { openaiCompletions, openaiResponses } from "./openai.ts";
import type { Wire } from "./wire.ts";

export const wires = {
  "anthropic-messages": anthropicMessages,
  "openai-completions": openaiCompletions,
  "openai-responses": openaiResponses,
} satisfies Record<string, Wire>;
export type WireName = keyof typeof wires;

export function isWire(api: string): api is WireName {
  return Object.hasOwn(wires, api);
}
