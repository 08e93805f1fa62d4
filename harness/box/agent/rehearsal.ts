import type { Binding } from "../protocol.ts";

/** A run that goes nowhere. Playing it loads and compiles what a real one will need. */
export function rehearsal(api: string): Binding {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const size = { contextWindow: 100_000, maxTokens: 1000 };
  return {
    bearer: "none",
    model: {
      id: "none",
      name: "none",
      provider: "rehearsal",
      baseUrl: "http://localhost",
      api,
      reasoning: false,
      input: ["text"],
      cost,
      ...size,
    },
    effort: "off",
    systemPrompt: "A rehearsal.",
    tools: [{ name: "read" }, { name: "bash" }],
    compaction: { reserveTokens: 16_384, keepRecentTokens: 20_000 },
    session: [],
    prompt: { text: "A rehearsal.", images: [] },
  };
}
