import { markdown } from "./render.ts";

function backticksAround(text: string, least: number): string {
  const longest = text.matchAll(/`+/g).reduce((most, [run]) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

/** Any text as a code span. */
export function code(text: string): string {
  const line = text.replaceAll(/[\r\n]/g, " ") || " ";
  const ticks = backticksAround(line, 1);
  return /^`|`$/.test(line) ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** Any text as a code block. */
export function fenced(text: string, language = ""): string {
  const fence = backticksAround(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function paragraphs(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Closes a code block that would otherwise swallow whatever we put after `text`. */
export function closeFence(text: string): string {
  const last = markdown.parse(`${text}\n\nafter`, {}).at(-1);
  return last?.type === "fence" ? `${text}\n${last.markup}` : text;
}

const CUT = "\n\n_The rest was cut to fit._";

/** At most `max` characters, from the start. */
export function clip(text: string, max: number): string {
  if (text.length <= max) return text;
  for (let keep = max - CUT.length; ; keep = Math.floor(keep * 0.98)) {
    const clipped = closeFence(withoutHalves(text.slice(0, Math.max(0, keep)).toWellFormed())) + CUT;
    if (clipped.length <= max || keep <= 0) return clipped;
  }
}

/** Drops half a line of a code block, or what may be half a code span, whose contents would then count as prose. */
function withoutHalves(start: string): string {
  const end =
    closeFence(start) === start ? start.indexOf("`", start.lastIndexOf("\n\n")) : start.lastIndexOf("\n");
  return end < 0 ? start : start.slice(0, end);
}
