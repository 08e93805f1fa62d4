import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";

const dir = join(import.meta.dirname, "sample");

/** A small repository whose one test fails, because `total` skips a cart's first line. */
export const sample = Object.fromEntries(
  globSync("**/*.{js,json}", { cwd: dir }).map((path) => [path, readFileSync(join(dir, path), "utf8")]),
);
