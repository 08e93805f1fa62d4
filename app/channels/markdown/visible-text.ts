import { Parser } from "htmlparser2";
import { markdown } from "./render.ts";
import { code, fenced } from "./write.ts";

/** Characters that draw nothing. Tabs and line ends are kept. */
const INVISIBLE = /[[\p{Default_Ignorable_Code_Point}\p{Cc}]--[\t\n]]/gv;
const BARE_TAG = /^<\/?[a-z][\w-]*>$/i;
/** Elements whose contents a browser does not show. */
const UNSEEN = new Set(["template", "noscript", "svg", "math", "video", "audio", "object", "rp"]);
const BLOCKS = new Set(["p", "div", "ul", "ol", "table", "details", "summary", "hr", "dl"]);

markdown.core.ruler.before("text_join", "keep_escapes", ({ env, tokens }) => {
  for (const token of env.keepEscapes ? tokens.flatMap(({ children }) => children ?? []) : []) {
    if (token.type === "text_special" && token.info === "escape") token.content = token.markup;
  }
});

interface Frame {
  tag: string;
  attributes: Record<string, string>;
  text: string;
  items: number;
}

/**
 * What a person who reads this Markdown on GitHub sees, written out as Markdown again. It is built up from the
 * rendered page, so comments, attributes, titles and unused definitions are left out without being looked for.
 * `keepTags` is for the requester's own words, in which `Array<string>` and `\d+\.\d+` are meant to be read.
 */
export function visibleText(source: string, { keepTags = false } = {}): string {
  const tokens = markdown.parse(source, { keepEscapes: keepTags });
  for (const token of keepTags ? tokens.flatMap(({ children }) => children ?? []) : []) {
    if (token.type === "html_inline" && BARE_TAG.test(token.content)) token.type = "text";
  }

  const page: Frame = { tag: "", attributes: {}, text: "", items: 0 };
  const open = [page];
  const top = () => open.at(-1) ?? page;
  let inCode = 0;
  let pending = "";
  const flush = () => {
    // Markdown's own line ends between blocks say nothing.
    if (inCode) top().text += pending;
    else if (pending !== "\n" || top().tag === "p") top().text += withoutComments(pending);
    pending = "";
  };
  new Parser({
    onopentag(tag, attributes) {
      flush();
      if (tag === "pre" || tag === "code") inCode += 1;
      open.push({ tag, attributes, text: "", items: 0 });
    },
    ontext: (text) => void (pending += text),
    onclosetag() {
      flush();
      const frame = open.length > 1 && open.pop();
      if (!frame) return;
      if (frame.tag === "pre" || frame.tag === "code") inCode -= 1;
      // Past any real depth the marks are dropped, since writing them costs time at every level.
      top().text += open.length > 20 && !UNSEEN.has(frame.tag) ? frame.text : written(frame, top());
    },
  }).end(markdown.renderer.render(tokens, markdown.options, {}));
  flush();
  return page.text.replaceAll(INVISIBLE, "").trim();
}

/** Comments that were written with entities, and so reach us as text. */
function withoutComments(text: string): string {
  const [shown = "", ...rest] = text.replaceAll(INVISIBLE, "").split("<!--");
  return (
    shown + rest.map((part) => (part.includes("-->") ? part.slice(part.indexOf("-->") + 3) : "")).join("")
  );
}

function written({ tag, attributes, text }: Frame, parent: Frame): string {
  const block = (body: string) => (parent.tag === "li" ? `\n${body}\n` : `${body}\n\n`);
  if (UNSEEN.has(tag)) return "";
  if (BLOCKS.has(tag)) return text.trim() && block(text.trim());
  if (/^h[1-6]$/.test(tag)) return block(`${"#".repeat(Number(tag[1]))} ${text}`);
  switch (tag) {
    case "pre":
      return block(
        fenced(text.replace(/\n$/, ""), /^language-([\w+#-]{1,20})$/.exec(attributes.class ?? "")?.[1]),
      );
    case "code":
      if (parent.tag !== "pre") return code(text);
      parent.attributes = attributes;
      return text;
    case "blockquote":
      return block(text.trim().replaceAll(/^/gm, "> "));
    case "li": {
      const number = Number(parent.attributes.start ?? 1) + parent.items++;
      return `${parent.tag === "ol" ? `${number}.` : "-"} ${text.trim().replaceAll("\n", "\n   ")}\n`;
    }
    case "a":
      return text.trim() && attributes.href !== text && isAddress(attributes.href)
        ? `[${text}](${attributes.href})`
        : text;
    case "img":
      return isAddress(attributes.src) ? `![](${attributes.src})` : "";
    case "td":
    case "th":
      return `| ${text.trim()} `;
    case "tr":
      return `${text}|\n`;
    case "br":
      return "\n";
    default:
      return text;
  }
}

/** A reader can see where a link leads. One that holds sentences is not an address. */
function isAddress(url: string | undefined): boolean {
  return url !== undefined && /^https?:\/\/\S{1,500}$/.test(url) && url.split("%20").length < 4;
}
