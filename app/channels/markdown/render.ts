import { Parser } from "htmlparser2";
import MarkdownIt from "markdown-it";

// Not mdast: its parser takes quadratic time on some comments, and anyone can write one.
const dialect = (html: boolean) => new MarkdownIt({ html }).disable(["emphasis", "strikethrough"]);
/** Markdown as GitHub reads it. Emphasis hides nothing, so its marks are left as text. */
export const markdown = dialect(true);
const withoutHtml = dialect(false);

/** Where a reader sees something: `hidden` is in a comment, a tag, or a link's address. */
export type Place = "prose" | "quote" | "code" | "hidden";

const PROBE = /\uE000(\d+)\uE001/g;

/** The place of each of `offsets`, which ascend. We put a probe at each, render the text, and see where they land. */
export function placesOf(source: string, offsets: number[], options = { html: true }): Place[] {
  const clean = source
    .replaceAll("\uE000", "\uFFFD")
    .replaceAll(/&#(x0*e000|0*57344);/gi, (entity) => "_".repeat(entity.length));
  const pieces = offsets.map(
    (offset, index) => `${clean.slice(offsets[index - 1] ?? 0, offset)}\uE000${index}\uE001`,
  );
  const places = offsets.map((): Place => "hidden");
  const depth = { code: 0, quote: 0 };
  const nest = (tag: string, step: number) => {
    if (tag === "code" || tag === "pre") depth.code += step;
    if (tag === "blockquote") depth.quote += step;
  };
  new Parser({
    onopentagname: (tag) => nest(tag, 1),
    onclosetag: (tag) => nest(tag, -1),
    ontext(text) {
      for (const [, index] of text.matchAll(PROBE)) {
        places[Number(index)] = depth.code > 0 ? "code" : depth.quote > 0 ? "quote" : "prose";
      }
    },
  }).end((options.html ? markdown : withoutHtml).render(pieces.join("") + clean.slice(offsets.at(-1) ?? 0)));
  return places;
}
