import { z } from "zod";
import { fact } from "../../../../queue/ledger.ts";
import { paragraphs } from "../../../channels/markdown/write.ts";
import type { RunContext } from "../../preset.ts";
import type { Memory, Note } from "./notes.ts";

/** The numbers of the notes that the run's session has been given, and that still hold. */
const givenFact = fact("memory-given", z.array(z.number()));

/** The repository's notes for this run. A session that goes on is told which of its earlier ones are gone. */
export async function memoryBriefing(
  { run, ledger, previous }: RunContext,
  { notes }: Memory,
  prompt: string,
): Promise<string> {
  const earlier = previous?.get(givenFact) ?? [];
  if (notes.length === 0 && earlier.length === 0) return "";

  const { chooseNotes } = await import("./choose-notes.ts");
  const request = `${run.task}\n${run.request.subject.title}`;
  const chosen = chooseNotes(notes, { isReview: run.preset === "review", request, prompt });
  const gone = earlier.filter((number) => !notes.some((note) => note.number === number));
  await ledger.set(
    givenFact,
    notes
      .filter((note) => chosen.includes(note) || earlier.includes(note.number))
      .map(({ number }) => number),
  );
  return paragraphs(
    chosen.length > 0 &&
      `The team asked you to remember these notes. Follow those that apply, unless the request says otherwise.\n${chosen.map(line).join("\n")}`,
    gone.length > 0 && `The team has withdrawn these notes, so disregard them: ${gone.join(", ")}.`,
  );
}

function line({ number, text, path, author }: Note): string {
  return `Note ${number}, by ${author}${path ? `, about ${JSON.stringify(path)}` : ""}: ${text}`.replaceAll(
    /<(?=\/?(?:request|message)\b)/gi,
    "&lt;",
  );
}
