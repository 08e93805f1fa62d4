import { join } from "node:path";
import { afterAll, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { isInDiff, readDiff } from "../../../app/agents/review/diff.ts";
import { Git } from "../../../harness/workspace/git.ts";
import { BareRepo } from "../../world/github/bare-repo.ts";
import { removeDir, scratchDir } from "../../world/scratch.ts";

const dir = scratchDir();
afterAll(() => removeDir(dir));

const NAMES = ["a.js", "dir/b c.js", 'q"uote', "new\nline", "日本.txt", "-x", "diff --git a b"];
const line = fc.constantFrom(
  "one",
  "two",
  "",
  "+plus",
  "-- minus",
  "@@ -1 +1 @@",
  "diff --git a/x b/x",
  "\\ back",
  "cr\r",
  "nul\0",
);
const change = fc.record({
  name: fc.constantFrom(...NAMES),
  kind: fc.constantFrom("edit", "edit", "delete", "rename", "chmod", "link", "add"),
  edits: fc.array(fc.tuple(fc.nat(39), line), { maxLength: 4 }),
  lastNewline: fc.boolean(),
});
const original = (name) =>
  Array.from({ length: 40 }, (_, index) => `${encodeURIComponent(name)} line ${index}`);

function filesOf({ name, kind, edits, lastNewline }) {
  const lines = original(name);
  for (const [at, text] of edits) lines.splice(at, at % 3, text);
  const text = lines.join("\n") + (lastNewline ? "\n" : "");
  return {
    edit: { [name]: text },
    delete: { [name]: null },
    rename: { [name]: null, [`moved/${name}`]: text },
    chmod: { [name]: { mode: "100755", text } },
    link: { [name]: { mode: "120000", text: "a.js" } },
    add: { [`${name}.new`]: edits.map(([, added]) => added).join("\n") },
  }[kind];
}

test("over generated changes, each line is numbered as in the file, and each anchor is one that GitHub takes", async () => {
  const bare = new BareRepo(join(dir, "repo.git"));
  const base = bare.commit(
    "refs/heads/main",
    undefined,
    Object.fromEntries(NAMES.map((name) => [name, `${original(name).join("\n")}\n`])),
  );
  const git = new Git(bare.dir, { PATH: process.env.PATH });
  const property = fc.asyncProperty(
    fc.uniqueArray(change, { minLength: 1, selector: ({ name }) => name }),
    async (changes) => {
      const head = bare.commit("refs/heads/change", base, Object.assign({}, ...changes.map(filesOf)));
      const files = await readDiff(git, base, head, new AbortController().signal);
      expect(files.map(({ path }) => path)).toEqual(
        bare.git(["diff", "--name-only", "-M", "-z", base, head]).split("\0").slice(0, -1),
      );

      for (const { path, hunks } of files.filter((file) => file.status !== "deleted")) {
        const lines = bare.read(head, path).split("\n");
        for (const { start, count, text } of hunks) {
          expect(
            text
              .split("\n")
              .filter((one) => /^[ +]/.test(one))
              .map((one) => one.slice(1)),
          ).toEqual(lines.slice(start - 1, start - 1 + count));
        }
        const accepted = bare.hunks(base, head, path);
        for (let last = 1; last < 46; last++) {
          const first = Math.max(1, last - (last % 9));
          expect(isInDiff(files, { path, startLine: first, line: last })).toBe(
            accepted.some(([from, to]) => from <= first && last <= to),
          );
        }
      }
    },
  );
  await fc.assert(property, { numRuns: 40 });
});
