import picomatch from "picomatch";
import { fenced, paragraphs } from "../../channels/markdown/write.ts";
import type { FileDiff } from "./diff.ts";

const DIFF_CHARS = 200_000;
const isLockfile = picomatch(
  ["*.lock", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum", "packages.lock.json"],
  { basename: true, dot: true },
);

/** The diff for the first prompt, and the files that did not fit in it. */
export function showDiff(files: FileDiff[]): { text: string; unread: string[] } {
  const unread: string[] = [];
  let room = DIFF_CHARS;
  const sections = files.flatMap((file) => {
    const section = file.binary || isLockfile(file.path) ? `${heading(file)}, not shown` : showFile(file);
    if (section.length > room) {
      unread.push(file.path);
      return [];
    }
    room -= section.length;
    return [section];
  });
  const note =
    unread.length > 0 && `${unread.length} more files did not fit, and are not part of this review.`;
  return { text: paragraphs(sections.join("\n\n") || "It changes nothing.", note), unread };
}

function heading({ path, status, from, modes }: FileDiff): string {
  return `File ${JSON.stringify(path)}: ${status}${from ? ` from ${JSON.stringify(from)}` : ""}${modes ? `, mode ${modes}` : ""}`;
}

function showFile(file: FileDiff): string {
  const hunks = file.hunks.map(({ start, lines }) => {
    let number = start;
    return lines.map((line) => `${/^[ +]/.test(line) ? number++ : ""}\t${line}`).join("\n");
  });
  return hunks.length > 0 ? `${heading(file)}\n${fenced(hunks.join("\n…\n"))}` : heading(file);
}
