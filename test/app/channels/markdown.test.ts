import { describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import MarkdownIt from "markdown-it";
import { defang, defangLine } from "../../../app/channels/markdown/defang.ts";
import { findMention } from "../../../app/channels/markdown/find-mention.ts";
import { visibleText } from "../../../app/channels/markdown/visible-text.ts";
import { clip, code, fenced } from "../../../app/channels/markdown/write.ts";

const github = new MarkdownIt({ html: true });
const PIECES = [
  "`",
  "```",
  "~~~",
  "\n",
  "\n\n",
  "    ",
  "> ",
  "- ",
  "\\",
  "<",
  ">",
  "<!--",
  "-->",
  "<img src=x>",
  "!",
  "[",
  "]",
  "(",
  ")",
  "|",
  "---",
  "*",
  "_",
  "&",
  "#64;",
  "@",
  "octo",
  " ",
  "http://x.y/",
  "\r\n",
  ": ",
];
const soup = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 25, size: "max" })
  .map((pieces) => pieces.join(""));

/** What a post would do on GitHub, judged from its HTML. */
function effectsOf(markdown) {
  const html = github.render(`${markdown}\n\nTHE END`);
  const prose = html.replaceAll(/<code[^]*?<\/code>/g, " ").replaceAll(/<[^>]*>/g, " ");
  return [
    /<img|<!--/.test(html) && "HTML",
    /(?<![a-z\d])@octo/.test(prose) && "a ping",
    !prose.includes("THE END") && "swallows",
  ].filter(Boolean);
}

describe("a mention", () => {
  const isMention = (text) => findMention(text, ["switchboard"]) !== undefined;

  test.each([
    "(@switchboard) look",
    "cc:@switchboard",
    "@Switchboard",
    "**@switchboard** hi",
    "Ask @switchboard.",
    "> quoted\n\n@switchboard",
    "`a` @switchboard `b`",
    "- @switchboard",
    "@switchboard[bot] hi",
    "```\r\ncode\r\n```\r\n@switchboard",
  ])("is in %j", (text) => expect(isMention(text)).toBe(true));

  test.each([
    "@switchboardfans",
    "@switchboard-dev",
    "@switchboard/core",
    "me@switchboard.dev",
    "https://x.y/@switchboard",
    "> @switchboard",
    "> a\n@switchboard",
    "`@switchboard`",
    "`ask @switchboard`",
    "```\n@switchboard\n```",
    "~~~\n@switchboard",
    "    @switchboard",
    "<!-- @switchboard -->",
    "<!--\n\n@switchboard\n\n-->",
    "<code>@switchboard</code>",
    '[a](b "@switchboard")',
    "\uE0000\uE001 `x @switchboard`",
  ])("is not in %j", (text) => expect(isMention(text)).toBe(false));

  test("reads the same with CRLF, and loses none of the text", async () => {
    await fc.assert(
      fc.property(soup, soup, (before, after) => {
        const text = `${before} @switchboard ${after}`.replaceAll("\r\n", "\n");
        const found = findMention(text, ["switchboard"]);
        expect(findMention(text.replaceAll("\n", "\r\n"), ["switchboard"])).toEqual(found);
        expect(found ? `${found.before}@switchboard${found.after}` : text).toBe(text);
      }),
    );
  });
});

describe("visible text", () => {
  test.each([
    "a <!-- SECRET --> b",
    "<!--\nSECRET\n\nSECRET\n-->",
    "a &lt;!-- SECRET --&gt; b",
    "a &#60;!-- SECRET --&#62; b",
    "a &lt;!\u200B-- SECRET --&gt;",
    "![SECRET](https://x.y/a.png)",
    '[a](https://x.y "SECRET")',
    "[SECRET]: https://x.y",
    "[//]: # (SECRET)",
    '<div title="SECRET">a</div>',
    "<SECRET>",
    "<?SECRET?>",
    "[](https://x.y/SECRET)",
    "```js SECRET\na\n```",
    "| a |\n|---|\n| b | SECRET |",
    "\\`<!-- SECRET -->\\`",
  ])("leaves out what %j hides", (text) => expect(visibleText(text)).not.toMatch(/secret/i));

  test("drops characters that draw nothing, however they are written", () => {
    expect(visibleText("a\u200Bb\u{E0041}c\u202Ed&#8203;e\uFE0F")).toBe("abcde");
  });

  test.each([
    "One\ntwo\n\nthree",
    "# Title\n\n- a\n- b\n\n1. c\n2. d",
    "Use `<!-- this -->` in __init__.py, *please*",
    "```html\n<!-- kept -->\n  <b>&amp;</b>\n```",
    "> quoted",
    "[docs](https://x.y/z) and https://x.y/a_b_c",
    "`a`\n`b`",
  ])("keeps %j", (text) => expect(visibleText(text)).toBe(text));

  test("keeps a requester's type names", () => {
    expect(visibleText("Use Array<string> <!-- no -->", { keepTags: true })).toBe("Use Array<string>");
  });
});

describe("model text", () => {
  test.each([
    "**Bold**, a [link](https://x.y) and a < b",
    "`@Override` and `<div>`",
    "```ts\n@Component() <!-- ![a](b) -->\n```",
    "Mail a@b.c or see <https://x.y>",
  ])("is left alone in %j", (text) => expect(defang(text)).toBe(text));

  test.each(["Fixes #12", "closes: acme/shop#3", "/approve", "@acme/team"])(
    "cannot act through %j",
    (text) => {
      expect(defang(text)).toContain("&#8203;");
      expect(defang(text).replace("&#8203;", "")).toBe(text);
    },
  );

  test("never pings, embeds, hides or swallows what follows, whole or clipped", async () => {
    expect(effectsOf("@octo ![](x)\n```")).toEqual(["HTML", "a ping", "swallows"]);
    await fc.assert(
      fc.property(soup, fc.integer({ min: 40, max: 90 }), (text, max) => {
        const safe = defang(text);
        const line = `LGTM: ${defangLine(text)} ${code(text)}`;
        expect([safe, line, fenced(text), clip(safe, max)].flatMap(effectsOf)).toEqual([]);
        expect(clip(safe, max).length).toBeLessThanOrEqual(max);
      }),
      { numRuns: Number(process.env.TEST_RUNS ?? 2000) },
    );
  });
});

test("a requester's backslashes are kept", () => {
  const typed = String.raw`match \d+\.\d+ on \\server\share`;
  expect(visibleText(typed, { keepTags: true })).toBe(typed);
});
