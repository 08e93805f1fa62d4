import { z } from "zod";
import { atLeast, Rights } from "../../../../queue/records/thread.ts";
import type { Doc } from "../../../../queue/store.ts";
import { code } from "../../../channels/markdown/write.ts";

export const NOTE_CHARS = 400;
/** All of them fit in one comment. */
export const MOST_NOTES = 100;
const PATH_CHARS = 150;
/** Anyone can name a file in a pull request, so a name that could be a glob or a sentence is not kept. */
const PLAIN_PATH = /^[\w@+./()[\]-]+$/;

const Note = z.object({
  /** Never used again, so `forget: 3` cannot hit another note than the one that its writer saw. */
  number: z.number(),
  text: z.string(),
  /** A file, a folder or a glob. Without one, the note is about the whole repository. */
  path: z.string().optional(),
  author: z.string(),
  /** The author's, when they wrote it. */
  rights: Rights,
});
export type Note = z.infer<typeof Note>;
export type Author = Pick<Note, "author" | "rights">;

const Memory = z.object({
  notes: z.array(Note).default([]),
  lastNumber: z.number().default(0),
  /** The latest requests that were dealt with, since admission may see one twice. */
  handled: z.array(z.string()).default([]),
});
export type Memory = z.infer<typeof Memory>;
export const memoryDoc: Doc<Memory> = { name: "memory", schema: Memory };

export interface Outcome {
  memory: Memory;
  /** For the thread. */
  says: string;
}

export const reachesReviews = ({ rights }: Author) => atLeast(rights, "maintain");

const oneLine = (text: string) => text.replaceAll(/\s+/g, " ").trim();
/** Letter case, spacing, quotes and end punctuation aside. */
const plain = (text: string) =>
  oneLine(
    text
      .normalize("NFKC")
      .toLowerCase()
      .replaceAll(/["'`“”‘’*\\]/g, ""),
  ).replace(/[.!]{1,9}$/, "");

/** The path of a note that starts with one, as in "in src/db/, never log rows" or "`*.sql`: use snake_case". */
export function pathOf(text: string): string | undefined {
  const [, ticks, found] = /^(?:(?:in|for|under) )?(`?)([^\s`]+?)\1[,:] /i.exec(text) ?? [];
  const path = found?.replaceAll("\\", "").replace(/^\.?\//, "");
  // A note that is wrongly tied to a path is never used. "async/await", "Node.js", "**Note**" and a URL are not paths.
  const looksLikeOne = ticks ? /[/*]|\.[a-z]+$/ : /\/\**$|\/.*\.\w+$|^[a-z._*][\w.*-]*\.[a-z]+$/;
  const isPath = path && !path.includes("://") && looksLikeOne.test(path);
  return isPath ? path : undefined;
}

export function remember(memory: Memory, words: string, by: Author, about?: string): Outcome {
  const text = oneLine(words);
  const refuse = (says: string) => ({ memory, says });
  if (!text) return refuse("Say what to remember, as in `@switchboard remember: we keep money in cents`.");
  if (text.length > NOTE_CHARS)
    return refuse(
      `A note holds ${NOTE_CHARS} characters, and that has ${text.length}. Longer guidance belongs in AGENTS.md.`,
    );

  const path = [pathOf(text), about && PLAIN_PATH.test(about) ? about : undefined].find(
    (one) => one && one.length <= PATH_CHARS,
  );
  const same = memory.notes.find((note) => plain(note.text) === plain(text) && note.path === path);
  if (same && (reachesReviews(same) || !reachesReviews(by)))
    return refuse(`That is note ${same.number} already.`);
  if (!same && memory.notes.length >= MOST_NOTES)
    return refuse(
      `This repository has ${MOST_NOTES} notes, which is the most. \`@switchboard memory\` lists them, and \`@switchboard forget: <number>\` drops one.`,
    );

  const note = { number: same?.number ?? memory.lastNumber + 1, text, path, ...by };
  const notes = [...memory.notes.filter((old) => old !== same), note].toSorted((a, b) => a.number - b.number);
  const sentences = [
    path && `It applies to ${code(path)}.`,
    !reachesReviews(note) && "Reviews will not use it unless a maintainer says it too.",
    `\`@switchboard forget: ${note.number}\` drops it.`,
  ];
  return {
    memory: { ...memory, notes, lastNumber: Math.max(memory.lastNumber, note.number) },
    says: `Remembered as note ${note.number}: ${code(text)}\n\n${sentences.filter(Boolean).join(" ")}`,
  };
}

/** By numbers, by a note's whole text, or by a part that only one note has. */
export function forget(memory: Memory, words: string, by: Author): Outcome {
  const refuse = (says: string) => ({ memory, says });
  const wanted = plain(words);
  if (!wanted) return refuse("Give a note's number or text. `@switchboard memory` lists them.");

  const isNumbers = /^\d[\d ]*$/.test(wanted.replaceAll(/\b(notes?|and)\b|[#,]/g, " ").trim());
  const numbers = new Set(isNumbers ? wanted.match(/\d+/g)?.map(Number) : []);
  const whole = memory.notes.filter(({ text }) => plain(text) === wanted);
  const found = isNumbers
    ? memory.notes.filter(({ number }) => numbers.has(number))
    : whole.length > 0
      ? whole
      : memory.notes.filter(({ text }) => plain(text).includes(wanted));

  if (found.length < Math.max(1, numbers.size))
    return refuse("There is no such note, so nothing was forgotten. `@switchboard memory` lists them.");
  if (!isNumbers && found.length > 1)
    return refuse(`Several notes match. Give the number of one:\n\n${listed(found)}`);
  const guarded = !reachesReviews(by) && found.find(reachesReviews);
  if (guarded) return refuse(`Note ${guarded.number} is a maintainer's, so only a maintainer can drop it.`);
  return {
    memory: { ...memory, notes: memory.notes.filter((note) => !found.includes(note)) },
    says: `Forgotten:\n\n${listed(found)}`,
  };
}

export function listed(notes: Note[]): string {
  const line = (note: Note) => {
    const about = [
      code(note.author),
      note.path && `for ${code(note.path)}`,
      !reachesReviews(note) && "not in reviews",
    ];
    return `- **${note.number}** ${code(note.text)} (${about.filter(Boolean).join(", ")})`;
  };
  return notes.map(line).join("\n");
}
