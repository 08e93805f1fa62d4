import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { LineSplitter } from "../../harness/box/lines.ts";

test("any text, cut into any chunks, gives back its lines", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "😀", "\r", "\u2028", "\0") });
  await fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, size) => {
      const bytes = Buffer.from(lines.map((one) => `${one}\n`).join(""));
      const splitter = new LineSplitter();
      const found = [];
      for (let at = 0; at < bytes.length; at += size)
        found.push(...splitter.push(bytes.subarray(at, at + size)));
      expect(found).toEqual(lines);
    }),
  );
});

test("a line over the limit is refused before it ends", () => {
  const splitter = new LineSplitter(10);
  expect(splitter.push(Buffer.from("0123456789\n012345"))).toEqual(["0123456789"]);
  expect(() => splitter.push(Buffer.from("67890"))).toThrow("longer than 10 bytes");
});
