import { z } from "zod";
import { fact, type Ledger } from "../queue/ledger.ts";
import { plainText } from "./pi/transcript.ts";
import { defineTool, type Tool } from "./tool.ts";

const MOST_HITS = 20;
const AROUND = 250;

export const notesFact = fact("notes", z.string());

/** What lets a long session outlive its context. */
export function memoryTools(ledger: Ledger): Tool[] {
  return [
    defineTool({
      name: "recall",
      description: "Searches this whole session, including what was pruned or summarised, for a phrase.",
      parameters: z.object({ query: z.string().min(2) }),
      repeatable: true,
      run: async ({ query }) => search(await ledger.session(), query),
    }),
    defineTool({
      name: "notes",
      description: "Replaces your notepad, which is handed back whenever a long session is summarised.",
      parameters: z.object({ text: z.string().max(8000) }),
      repeatable: true,
      async run({ text }) {
        await ledger.set(notesFact, text);
        return "Kept.";
      },
    }),
  ];
}

function search(session: string[], query: string): string {
  // The last line is the call that asks.
  const hits = session.slice(1, -1).flatMap((line, index) => {
    const text = plainText(line);
    const at = text.toLowerCase().indexOf(query.toLowerCase());
    return at < 0
      ? []
      : [
          `[entry ${index + 1}] ${text.slice(Math.max(0, at - AROUND), at + query.length + AROUND).toWellFormed()}`,
        ];
  });
  if (hits.length <= MOST_HITS) return hits.join("\n\n") || "Nothing matches.";
  const half = MOST_HITS / 2;
  return [
    ...hits.slice(0, half),
    `(${hits.length - MOST_HITS} more entries match.)`,
    ...hits.slice(-half),
  ].join("\n\n");
}
