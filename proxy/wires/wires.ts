import { anthropicMessages } from "./anthropic-messages.ts";
import type { Wire } from "./wire.ts";

export const wires = { "anthropic-messages": anthropicMessages } satisfies Record<string, Wire>;
export type WireName = keyof typeof wires;

export function isWire(api: string): api is WireName {
  return Object.hasOwn(wires, api);
}
