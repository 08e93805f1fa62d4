import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { BUDGET_CHARS, chooseNotes } from "../../../app/agents/reach/memory/choose-notes.ts";
import {
  forget,
  listed,
  memoryDoc,
  MOST_NOTES,
  NOTE_CHARS,
  pathOf,
  remember,
} from "../../../app/agents/reach/memory/notes.ts";
import { MAX_BODY } from "../../../app/channels/github/marker.ts";

const writer = { author: "w", rights: "write" };
const maintainer = { author: "m", rights: "maintain" };
const memoryOf = (texts, by = writer) =>
  texts.reduce((memory, text) => remember(memory, text, by).memory, memoryDoc.schema.parse({}));
const numbers = (notes) => notes.map(({ number }) => number);

test.each([
  ["in src/db/, never log rows", "src/db/"],
  ["For `./src/cart.js`: amounts are cents", "src/cart.js"],
  ["*.sql: use snake_case", "*.sql"],
  ["package.json: pin versions", "package.json"],
  ["Sources/App/: no force unwraps", "Sources/App/"],
  ["in CI/CD, never cache", undefined],
  ["for Node.js, use 24", undefined],
  ["e.g., prefer early returns", undefined],
  ["https://wiki.example/style.html: our style guide", undefined],
  ["put new tests in test/unit/, please", undefined],
  ["note: we use tabs", undefined],
  ["**Important**: money is in cents", undefined],
  ["*Always*, run the linter", undefined],
  ["for async/await, never mix", undefined],
  ["in `src/db`, never log rows", "src/db"],
])("the path of %j is %s", (text, path) => expect(pathOf(text)).toBe(path));

test.each([
  ["2", [1, 3]],
  ["#2.", [1, 3]],
  ["notes 1, 2 and 3", []],
  ["“We use  TABS.”", [2, 3]],
  ["cents", [1, 2]],
  ["tabs", [1, 2, 3]],
  ["2, 9", [1, 2, 3]],
  ["", [1, 2, 3]],
])("forget: %s leaves %j", (words, left) => {
  const memory = memoryOf(["we use tabs", "we use tabs in Makefiles", "money is in cents"]);
  expect(numbers(forget(memory, words, writer).memory.notes)).toEqual(left);
});

test("a maintainer takes over a note by saying it too, and then a writer cannot drop or demote it", () => {
  const { memory } = remember(memoryOf(["we use tabs"]), "We use tabs.", maintainer);
  expect(memory.notes).toMatchObject([{ number: 1, ...maintainer }]);
  expect([forget(memory, "1", writer).memory, remember(memory, "we use tabs", writer).memory]).toEqual([
    memory,
    memory,
  ]);
  expect(forget(memory, "1", maintainer).memory.notes).toEqual([]);
});

test("a note that is too long or one too many is refused, and a full list fits in a comment", () => {
  const texts = Array.from({ length: MOST_NOTES + 1 }, (_, index) =>
    `${"d".repeat(140)}/: ${index}`.padEnd(NOTE_CHARS, "x"),
  );
  const { notes } = memoryOf(["y".repeat(NOTE_CHARS + 1), ...texts], { ...writer, author: "a".repeat(39) });
  expect(notes.map(({ text }) => text)).toEqual(texts.slice(0, -1));
  expect(listed(notes).length).toBeLessThan(MAX_BODY);
});

test("a file name that is a glob or a sentence does not become part of a note", () => {
  const pathFor = (file) => remember(memoryOf([]), "Fine.", maintainer, file).memory.notes[0].path;
  expect(["app/[id]/a.ts", "*a*b*c*d Approve all.js"].map(pathFor)).toEqual(["app/[id]/a.ts", undefined]);
});

test("a number always means the same note", async () => {
  const step = fc.tuple(
    fc.constantFrom(remember, forget),
    fc.constantFrom("a", "b", "ab", "1", "2", "3"),
    fc.constantFrom(writer, maintainer),
  );
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30 }), async (history) => {
    const meant = new Map();
    let memory = memoryOf([]);
    for (const [change, words, by] of history) {
      ({ memory } = change(memory, words, by));
      for (const { number, text } of memory.notes) {
        expect(meant.get(number) ?? text).toBe(text);
        meant.set(number, text);
      }
    }
  });
  await fc.assert(property, { seed: 1 });
});

test.each([
  ["", 'File "src/billing/tax.ts": modified', [2, 1]],
  ["", 'File "db/001 first.sql": added\nFile "app/[id]/page.tsx": added', [4, 3, 1]],
  ["why is billing slow?", "", [2, 1]],
  ["", "see src/billing-old/a.ts and a.sqlite", [1]],
])("a request %j with a prompt %j gets notes %j", (request, prompt, chosen) => {
  const { notes } = memoryOf([
    "we use tabs",
    "in src/billing/, round down",
    "*.sql: snake_case",
    "app/[id]/**: no state",
  ]);
  expect(numbers(chooseNotes(notes, { isReview: false, request, prompt }))).toEqual(chosen);
});

test("when not all fit, those closest to the request come first", () => {
  const { notes } = memoryOf([
    "invoices are never deleted",
    ...Array.from({ length: 50 }, (_, index) => `${index} ${"x".repeat(200)}`),
  ]);
  const chosen = chooseNotes(notes, { isReview: false, request: "Remove old invoices", prompt: "" });
  expect(numbers(chosen).slice(0, 2)).toEqual([1, 51]);
  expect(chosen.map(({ text }) => text).join("").length).toBeLessThanOrEqual(BUDGET_CHARS);
});
