// What of a diff the model is shown, and in what order.
import { extname } from "node:path/posix";
import binaryExtensions from "binary-extensions";
import { fenced } from "../../channels/markdown/write.ts";
import { pathMatcher } from "../globs.ts";
import { type FileDiff, numbered } from "./diff.ts";

const FIRST_CHARS = 120_000;
const PAGE_CHARS = 40_000;

const isLockfile = pathMatcher([
  "*.lock",
  "*.lockb",
  "*.lockfile",
  "package-lock.json",
  "npm-shrinkwrap.json",
  "pnpm-lock.yaml",
  "go.sum",
  "packages.lock.json",
  "Package.resolved",
]);
const USUAL = {
  generated: [
    "*.min.js",
    "*.min.css",
    "*.js.map",
    "*.css.map",
    "*.pb.go",
    "*_pb2.py",
    "*.generated.*",
    "__generated__/",
  ],
  vendored: ["/vendor/", "/third_party/", "node_modules/"],
};
const BINARY = new Set([...binaryExtensions, "wasm", "avif"]);
const isTest = pathMatcher([
  "test/",
  "tests/",
  "__tests__/",
  "spec/",
  "*.test.*",
  "*.spec.*",
  "*_test.*",
  "test_*",
]);
const isProse = pathMatcher(["*.md", "*.rst", "*.txt", "*.snap", "*.svg", "*.csv", "docs/", "fixtures/"]);

export type ListedKind = "exempt" | "binary" | "lockfile" | "generated" | "vendored";

/** Says why a file is listed and not shown. `attributes` is the default branch's .gitattributes. */
export function listedKinds(
  exempt: string[],
  attributes: string,
): (file: FileDiff) => ListedKind | undefined {
  const marked = (attribute: string, usual: string[] = []) => {
    const own = attributes.split("\n").flatMap((line) => {
      const [glob = "", ...set] = line.trim().split(/\s+/);
      const found = set.findLast((one) => new RegExp(`^[-!]?${attribute}(=|$)`).test(one));
      return found && !glob.startsWith("#") ? [/^[-!]|=false$/.test(found) ? `!${glob}` : glob] : [];
    });
    return pathMatcher([...usual, ...own]);
  };
  const byPath = [
    ["exempt", pathMatcher(exempt)],
    ["lockfile", isLockfile],
    ["generated", marked("linguist-generated", USUAL.generated)],
    ["vendored", marked("linguist-vendored", USUAL.vendored)],
  ] as const;
  // To git, one NUL byte makes a script binary, and it would still run.
  const isMarkedBinary = marked("binary");
  const isBinary = (path: string) => BINARY.has(extname(path).slice(1).toLowerCase()) || isMarkedBinary(path);
  // Moving a file to an exempt place also takes it away from where it was.
  return ({ path, from = path, binary }) =>
    byPath.find(([, matches]) => matches(path) && matches(from))?.[0] ??
    (binary && isBinary(path) ? "binary" : undefined);
}

export interface Page {
  text: string;
  paths: string[];
}

/** The first page goes in the prompt. If there are more, code comes before tests and prose, and small files first. */
export function paginate(files: FileDiff[]): Page[] {
  const shown = files.map((file) => {
    const parts = partsOf(file);
    const weight = file.status === "deleted" ? 3 : isProse(file.path) ? 2 : isTest(file.path) ? 1 : 0;
    return { path: file.path, parts, weight, size: parts.reduce((sum, part) => sum + part.length + 2, 0) };
  });
  if (shown.reduce((sum, { size }) => sum + size, 0) > FIRST_CHARS)
    shown.sort((a, b) => a.weight - b.weight || a.size - b.size);

  let page: Page = { text: "", paths: [] };
  const pages = [page];
  for (const { path, parts } of shown) {
    for (const part of parts) {
      const room = pages.length === 1 ? FIRST_CHARS : PAGE_CHARS;
      if (page.text && page.text.length + part.length > room) pages.push((page = { text: "", paths: [] }));
      page.text += `${part}\n\n`;
      if (page.paths.at(-1) !== path) page.paths.push(path);
    }
  }
  return pages;
}

export function heading({ path, status, from, modes }: FileDiff): string {
  return `File ${JSON.stringify(path)}: ${status}${from ? ` from ${JSON.stringify(from)}` : ""}${modes ? `, mode ${modes}` : ""}`;
}

/** A file's diff, with line numbers, in parts that each fit a page. */
function partsOf(file: FileDiff): string[] {
  const text = file.hunks
    .map((hunk) => Array.from(numbered(hunk), ({ number, line }) => `${number ?? ""}\t${line}`).join("\n"))
    .join("\n…\n")
    .replaceAll("\0", "␀");
  const parts: string[] = [];
  for (let from = 0; from < text.length;) {
    const most = text.slice(from, from + PAGE_CHARS - 5000);
    const part = from + most.length < text.length ? most.slice(0, most.lastIndexOf("\n") + 1) || most : most;
    parts.push(
      `${heading(file)}${from > 0 ? ", continued" : ""}\n${fenced(part.replace(/\n$/, "").toWellFormed())}`,
    );
    from += part.length;
  }
  return parts.length > 0 ? parts : [heading(file)];
}
