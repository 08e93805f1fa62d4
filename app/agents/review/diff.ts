import { createHash } from "node:crypto";
import type { Git } from "../../../harness/workspace/git.ts";

export interface Hunk {
  /** The first line in the new file, and how many lines of the new file the hunk shows. */
  start: number;
  count: number;
  /** Lines, each with its mark: a space, `+`, `-`, or `\` for git's note on a missing last newline. */
  text: string;
}

export interface FileDiff {
  path: string;
  status: "added" | "deleted" | "changed" | "renamed";
  /** Set for a rename. */
  from?: string;
  /** Set when the mode changed. */
  modes?: string;
  binary: boolean;
  hunks: Hunk[];
  /** The same for the same change, wherever in the file it falls and whatever its base. */
  patch: string;
}

const STATUSES: Record<string, FileDiff["status"] | undefined> = { A: "added", D: "deleted", R: "renamed" };

/** From one commit to another, as GitHub shows it. The change's own .gitattributes have no say. With `asText`, only those paths, binary or not. */
export async function readDiff(
  git: Git,
  base: string,
  head: string,
  signal: AbortSignal,
  asText: string[] = [],
): Promise<FileDiff[]> {
  const args = ["--raw", "--patch", "-z", "--find-renames", "--no-ext-diff", "--no-abbrev", base, head];
  const only = asText.length > 0 ? ["--text", ...args, "--", ...asText] : args;
  return parseDiff((await git.bytes(["diff", ...only], { signal })).toString());
}

/** Names come from the NUL-separated list at the top, where git does not quote them. The patches follow in its order. */
export function parseDiff(output: string): FileDiff[] {
  const listEnd = output.indexOf("\0\0");
  if (listEnd < 0) return [];
  const fields = output.slice(0, listEnd).split("\0").values();
  const patches = `\n${output.slice(listEnd + 2)}`.split("\ndiff --git ").slice(1).values();
  const next = (from: Iterator<string, undefined>) => from.next().value ?? "";

  return fields
    .map((record): FileDiff => {
      const [oldMode, newMode, , blob, [letter = ""] = ""] = record.slice(1).split(" ");
      const from = letter === "R" ? next(fields) : undefined;
      // A file that became a link, or the reverse, has two patches: a deletion and an addition.
      if (letter === "T") next(patches);
      const [header = "", ...hunks] = next(patches).split("\n@@ ");
      const modeChanged = oldMode !== newMode && letter !== "A" && letter !== "D";
      const file = {
        path: next(fields),
        status: STATUSES[letter] ?? "changed",
        from,
        modes: modeChanged ? `${oldMode} to ${newMode}` : undefined,
        binary: header.includes("\nBinary files "),
        hunks: hunks.map(parseHunk),
      };
      // Bytes that are not UTF-8 all read as U+FFFD, so then only the blob's id tells two changes apart.
      const texts = file.hunks.map(({ text }) => text);
      const content = file.binary || texts.some((text) => text.includes("\uFFFD")) ? [blob] : texts;
      return { ...file, patch: digest([file.path, letter, from, oldMode, newMode, ...content]) };
    })
    .toArray();
}

function parseHunk(text: string): Hunk {
  const [, start, count = 1] = /\+(\d+)(?:,(\d+))? @@/.exec(text) ?? [];
  const lines = text.slice(text.indexOf("\n") + 1, text.endsWith("\n") ? -1 : undefined);
  return { start: Number(start), count: Number(count), text: lines };
}

/** A hunk's lines, with their numbers in the new file where they have one. */
export function* numbered({ start, text }: Hunk): Generator<{ number: number | undefined; line: string }> {
  let number = start;
  for (const [line] of text.matchAll(/[^\n]+/g))
    yield { number: /^[ +]/.test(line) ? number++ : undefined, line };
}

export function digest(parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}

/** Whether GitHub takes a comment on these lines of the new file: both must lie in one hunk. */
export function isInDiff(
  files: FileDiff[],
  { path, line, startLine = line }: { path: string; line: number; startLine?: number },
) {
  const hunks = files.find((file) => file.path === path && !file.binary)?.hunks ?? [];
  return startLine <= line && hunks.some(({ start, count }) => start <= startLine && line < start + count);
}
