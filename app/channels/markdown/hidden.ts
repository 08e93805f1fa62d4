// What we keep in our own posts as HTML comments. It counts only in a post that is known to be ours.
import { clip } from "./write.ts";

type Name = "finding" | "record";

/** `value` is base64url. */
export function withHidden(body: string, name: Name, value: string | undefined): string {
  return value ? `${body}\n\n<!-- switchboard-${name}:${value} -->` : body;
}

/** A model can write such a comment in a code block, so only the last lines of a post are read. */
export function readHidden(body: string, name: Name): string | undefined {
  const lines = body.trimEnd().split(/[\r\n]+/);
  const hidden = lines.slice(lines.findLastIndex((line) => !line.startsWith("<!-- switchboard")) + 1);
  return new RegExp(`^<!-- switchboard-${name}:([\\w-]+) -->$`, "m").exec(hidden.join("\n"))?.[1];
}

const BEGIN = "<!-- switchboard-description:begin -->";
const END = "<!-- switchboard-description:end -->";

/** What people wrote before and after our block. If they have deleted one of its marks, all of it is theirs. */
export function aroundBlock(description: string): { before: string; after: string; hasBlock: boolean } {
  const end = description.lastIndexOf(END);
  const begin = description.lastIndexOf(BEGIN, end);
  return begin < 0 || description.indexOf(END, begin) !== end
    ? { before: description, after: "", hasBlock: false }
    : { before: description.slice(0, begin), after: description.slice(end + END.length), hasBlock: true };
}

/** A description with our one block replaced or added. Only our block is cut to keep within `max`. */
export function withBlock(description: string, block: string, max: number): string {
  const { before, after, hasBlock } = aroundBlock(description);
  const whole = (text: string) =>
    `${before}${before && !hasBlock ? "\n\n" : ""}${BEGIN}\n\n${text}\n\n${END}${after}`;
  const unmarked = block.replaceAll("<!-- switchboard-description:", "<!-- description:");
  return whole(clip(unmarked, max - whole("").length));
}
