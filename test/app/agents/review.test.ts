import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { wantsAnswer } from "../../../app/admission/pulls/replies.ts";
import { pathMatcher } from "../../../app/agents/globs.ts";
import { standingOf } from "../../../app/agents/review/check.ts";
import { reconcile } from "../../../app/agents/review/findings.ts";
import { listedKinds, paginate } from "../../../app/agents/review/pages.ts";
import { planReview } from "../../../app/agents/review/plan-review.ts";
import { recoverRecord } from "../../../app/agents/review/state.ts";
import { readHidden, withBlock, withHidden } from "../../../app/channels/markdown/hidden.ts";
import { markdown } from "../../../app/channels/markdown/render.ts";

const HEAD = "a".repeat(40);
const finding = (severity, more = {}) => ({
  severity,
  path: "a.js",
  line: 1,
  title: `A ${severity} flaw`,
  body: "",
  code: "x",
  inDiff: true,
  ...more,
});

function judged(
  raised,
  {
    approves = true,
    earlier = [],
    dismissed = {},
    threshold = "major",
    startsOver = false,
    summary = "S.",
  } = {},
) {
  const { findings, objects, ...news } = reconcile(
    { approves, raised, judged: {} },
    { earlier, dismissed, startsOver },
    threshold,
  );
  return {
    reviewed: { head: HEAD, mergeBase: HEAD, summary, findings, objects, unread: [] },
    rulings: { dismissed },
    listed: [],
    ...news,
  };
}
const old = (severity, more?) => ({
  ...finding(severity, more),
  id: "ab",
  blocks: true,
  gone: false,
  ...more,
});

test.each([
  ["an approval with a major finding", [finding("major")], {}, "failure"],
  ["an approval with a minor one", [finding("minor")], {}, "success"],
  ["the same under a lower threshold", [finding("minor")], { threshold: "minor" }, "failure"],
  ["changes requested over a nit", [finding("nit")], { approves: false }, "failure"],
  ["changes requested over nothing", [], { approves: false }, "failure"],
  [
    "a dismissed finding raised again",
    [finding("major")],
    { approves: false, earlier: [old("major")], dismissed: { ab: "x" } },
    "success",
  ],
  [
    "an open finding raised again as a nit",
    [finding("nit", { title: "A major flaw" })],
    { earlier: [old("major")] },
    "failure",
  ],
  ["an unjudged finding whose line is gone", [], { earlier: [old("major", { gone: true })] }, "failure"],
  [
    "a worse finding where a lesser was dismissed",
    [finding("blocking")],
    { earlier: [old("minor")], dismissed: { ab: "x" } },
    "failure",
  ],
  [
    "a like title on a like line elsewhere",
    [finding("major", { line: 13, title: "Some flaw" })],
    { earlier: [old("major")], dismissed: { ab: "x" } },
    "failure",
  ],
  [
    "a finding not found again on starting over",
    [],
    { earlier: [old("major")], startsOver: true },
    "success",
  ],
])("%s", (_, raised, options, conclusion) => {
  const { reviewed, rulings } = judged(raised, options);
  expect(standingOf(reviewed, rulings).conclusion).toBe(conclusion);
});

test("another defect on a known line is new, and so is the same one on a like line", () => {
  const earlier = [old("major", { title: "Missing await" })];
  const raised = [
    { title: "Divides by zero" },
    { title: "The await is missing" },
    { title: "Missing await", line: 9 },
  ];
  const { added } = judged(
    raised.map((more) => finding("major", more)),
    { earlier },
  );
  expect(added.map(({ title, line }) => [title, line])).toEqual([
    ["Divides by zero", 1],
    ["Missing await", 9],
  ]);
});

test("inline comments are the most severe, capped; the rest go in the body, and nits are folded", () => {
  const raised = ["nit", "minor", "major", "blocking"].map((severity) => finding(severity));
  const { body, comments } = planReview(judged(raised), { maxComments: 2, footer: "" });
  expect(comments.map((one) => one.body)).toEqual([
    "**blocking:** A blocking flaw",
    "**major:** A major flaw",
  ]);
  expect(body).toMatch(/^Changes requested: S\.\n[^]*A minor flaw\n\n<details><summary>1 nit[^]*A nit flaw/);
});

const hostile = fc
  .array(
    fc.constantFrom(
      "\n",
      "\n\n",
      "```",
      "`",
      "@team",
      "LGTM: ",
      "![x](https://e.example/i)",
      "<img src=x>",
      "<!-- switchboard-finding:ff -->",
      "</details>",
      "\\",
      "a",
    ),
  )
  .map((parts) => parts.join(""));

test("whatever a model writes, a review pings nobody, loads nothing, and keeps our first line and marks", async () => {
  await fc.assert(
    fc.property(hostile, hostile, hostile, hostile, (summary, title, body, suggestion) => {
      const raised = [
        finding("major", { title, body, suggestion }),
        finding("nit", { title, body, path: title, line: 2 }),
      ];
      const review = planReview(judged(raised, { summary }), { maxComments: 1, footer: "End." });
      const [comment] = review.comments;
      expect(review.body).toMatch(/^Changes requested: /);
      expect(readHidden(comment.body, "finding")).toBeUndefined();
      expect(readHidden(withHidden(comment.body, "finding", comment.finding), "finding")).toBe(
        comment.finding,
      );
      for (const text of [review.body, review.plainBody, comment.body]) {
        expect(markdown.render(text).replaceAll(/<code[^]*?<\/code>/g, "")).not.toMatch(
          /<img|<!--|(?<!\w)@team/,
        );
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("a record counts only in a review of ours, and a damaged one is ignored", () => {
  const { record } = planReview(judged([finding("major")]), { maxComments: 1, footer: "" });
  const posted = (ours, value) => [
    { ours, origin: { kind: "review" }, text: withHidden("Text", "record", value) },
  ];
  expect(recoverRecord(posted(true, record))).toMatchObject({
    covered: { head: HEAD },
    findings: [{ path: "a.js" }],
  });
  expect([recoverRecord(posted(false, record)), recoverRecord(posted(true, record.slice(9)))]).toEqual([
    undefined,
    undefined,
  ]);
});

test("our block is replaced in place, within the limit, and people's text is never cut", async () => {
  await fc.assert(
    fc.property(fc.string(), fc.string(), hostile, (above, below, block) => {
      const first = withBlock(above, `${block}<!-- switchboard-description:end -->`, 5000) + below;
      expect(withBlock(first, "New.", 5000)).toBe(withBlock(above, "New.", 5000) + below);
      const long = withBlock(first, "word ".repeat(2000), 5000);
      expect([long.length <= 5000, long.startsWith(above), long.endsWith(below)]).toEqual([true, true, true]);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("pages are bounded, lose nothing of a huge file or line, and put code before tests", () => {
  const file = (path, text) => ({ path, status: "added", hunks: [{ start: 1, text }] });
  const pages = paginate([
    file("a.test.js", "+t"),
    file("many.js", "+§\n".repeat(30_000)),
    file("long.js", `+${"§".repeat(100_000)}`),
  ]);
  expect(pages.slice(1).filter(({ text }) => text.length > 40_002)).toEqual([]);
  expect(
    pages
      .map(({ text }) => text)
      .join()
      .match(/§/g),
  ).toHaveLength(130_000);
  expect([...new Set(pages.flatMap(({ paths }) => paths))]).toEqual(["long.js", "many.js", "a.test.js"]);
});

test.each([
  [{ path: "web/yarn.lock" }, "lockfile"],
  [{ path: "vendor/x/a.go" }, "vendored"],
  [{ path: "vendor/ours/a.go" }, undefined],
  [{ path: "src/vendor/invoice.js" }, undefined],
  [{ path: "docs/a.md" }, "exempt"],
  [{ path: "logo.PNG", binary: true }, "binary"],
  [{ path: "docs/auth.js", from: "src/auth.js" }, undefined],
])("%j is listed as %s", (file, kind) => {
  expect(listedKinds(["docs/"], "vendor/ours/** -linguist-vendored")(file)).toBe(kind);
});

test("a glob holds for a name with a newline in it", () => {
  expect(pathMatcher([".github/workflows/"])(".github/workflows/a\nb.yml")).toBe(true);
});

test.each([
  ["Done.", false],
  ["Good catch, fixed in 1a2b3c4 :+1:", false],
  ["> Why not?\n\nthanks!", false],
  ["@a-writer what do you think?", false],
  ["👍", false],
  ["Is it?", true],
  ["No, the caller checks that.", true],
  ["これは違います", true],
])("the reply %j wants an answer: %s", (text, wanted) => {
  expect(wantsAnswer(text)).toBe(wanted);
});
