// Coding tasks. `hidden` is a module that throws unless the work is right, and `solution` proves that it can be passed.
const module = (path, names, body) =>
  `import assert from "node:assert/strict";\nimport { ${names} } from "./${path}";\n${body}`;

const CSV = `export function parseCsv(text) {
  return text.trim().split("\\n").map((line) => line.split(","));
}
`;
const CACHE = `export class Cache {
  constructor(size) {
    this.size = size;
    this.entries = new Map();
  }

  get(key) {
    return this.entries.get(key);
  }

  set(key, value) {
    if (this.entries.size >= this.size) this.entries.delete(this.entries.keys().next().value);
    this.entries.set(key, value);
  }
}
`;
const SPLIT = `export function split(cents, people) {
  return Array.from({ length: people }, () => Math.round(cents / people));
}
`;
const INVOICE = `import { split } from "./split.js";

export function shares(invoice) {
  const parts = split(invoice.cents, invoice.payers.length);
  return Object.fromEntries(invoice.payers.map((payer, index) => [payer, parts[index]]));
}
`;

export const TASKS = [
  {
    name: "csv",
    request:
      "parseCsv breaks on quoted fields. Make it follow RFC 4180: commas, line breaks and doubled quotes inside quotes, and CRLF or LF between rows.",
    files: { "src/csv.js": CSV },
    hidden: module(
      "src/csv.js",
      "parseCsv",
      `
      assert.deepEqual(parseCsv('a,"b,c"\\r\\n"d""e","f\\ng"\\r\\n'), [["a", "b,c"], ['d"e', "f\\ng"]]);
      assert.deepEqual(parseCsv(' a,,""\\nb,c,'), [[" a", "", ""], ["b", "c", ""]]);`,
    ),
    solution: {
      "src/csv.js": `export function parseCsv(text) {
        const rows = [[]];
        for (const [, quoted, plain, end] of text.replace(/\\r?\\n$/, "").matchAll(/(?:"((?:[^"]|"")*)"|([^,\\r\\n]*))(,|\\r?\\n|$)/g)) {
          rows.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
          if (!end) return rows;
          if (end !== ",") rows.push([]);
        }
      }`,
    },
  },
  {
    name: "cache",
    request:
      "The cache is meant to drop the entry that was used longest ago, but users see hot entries vanish, and sometimes it holds fewer entries than it could. Fix it.",
    files: { "src/cache.js": CACHE },
    hidden: module(
      "src/cache.js",
      "Cache",
      `
      const cache = new Cache(2);
      cache.set("a", 0); cache.set("b", 2); cache.get("a"); cache.set("c", 3);
      assert.deepEqual(["b", "a", "c"].map((key) => cache.get(key)), [undefined, 0, 3]);
      cache.set("c", 4);
      assert.equal(cache.get("a"), 0);
      cache.set("c", 5); cache.set("d", 6);
      assert.deepEqual(["a", "c"].map((key) => cache.get(key)), [undefined, 5]);`,
    ),
    solution: {
      "src/cache.js": CACHE.replace(
        "return this.entries.get(key);",
        "if (this.entries.has(key)) this.set(key, this.entries.get(key));\n    return this.entries.get(key);",
      ).replace("if (this.entries.size", "this.entries.delete(key);\n    if (this.entries.size"),
    },
  },
  {
    name: "invoice",
    request:
      "An invoice of 100 cents among three payers collects only 99. Shares must add up, differ by a cent at most, and the first payers carry the extra cents. The same goes for refunds, which are negative.",
    files: { "src/split.js": SPLIT, "src/invoice.js": INVOICE },
    hidden: module(
      "src/invoice.js",
      "shares",
      `
      const of = (cents) => Object.values(shares({ cents, payers: ["a", "b", "c"] }));
      assert.deepEqual([of(100), of(101), of(99), of(-100)], [[34, 33, 33], [34, 34, 33], [33, 33, 33], [-34, -33, -33]]);`,
    ),
    solution: {
      "src/split.js": SPLIT.replace(
        "() => Math.round(cents / people)",
        "(_, index) => Math.trunc(cents / people) + (index < Math.abs(cents % people) ? Math.sign(cents) : 0)",
      ),
    },
  },
  {
    name: "pool",
    request:
      "Give mapAll a third parameter, the most calls that may be in flight at once. Without it there is no limit. Results keep their order, and after a failure no further call starts.",
    files: {
      "src/map-all.js":
        "export function mapAll(items, work) {\n  return Promise.all(items.map((item) => work(item)));\n}\n",
    },
    hidden: module(
      "src/map-all.js",
      "mapAll",
      `
      import { setTimeout as sleep } from "node:timers/promises";
      let live = 0, most = 0, calls = 0;
      const work = async (ms) => { most = Math.max(most, ++live); await sleep(ms); live--; return ms; };
      assert.deepEqual([await mapAll([30, 1, 2, 3], work, 2), most], [[30, 1, 2, 3], 2]);
      assert.deepEqual([await mapAll([], work, 2), await mapAll([1, 1, 1], work), most], [[], [1, 1, 1], 3]);
      await assert.rejects(mapAll([0, 20, 1, 1], async (ms) => { calls++; assert.ok(ms); await sleep(ms); }, 2));
      await sleep(60);
      assert.ok(calls <= 2);`,
    ),
    solution: {
      "src/map-all.js": `export async function mapAll(items, work, most = Infinity) {
        const results = [];
        let next = 0;
        const worker = async () => {
          for (let index; (index = next++) < items.length; ) {
            try { results[index] = await work(items[index]); } catch (error) { next = items.length; throw error; }
          }
        };
        await Promise.all(Array.from({ length: Math.min(most, items.length) }, worker));
        return results;
      }`,
    },
  },
  {
    name: "versions",
    request:
      "latest() thinks 1.9.0 is newer than 1.10.0. Order versions as Semantic Versioning 2.0.0 does, pre-releases and build metadata included, with no new dependency. Do not change the caller's array.",
    files: { "src/versions.js": "export function latest(versions) {\n  return versions.sort().at(-1);\n}\n" },
    hidden: module(
      "src/versions.js",
      "latest",
      `
      const order = ["1.0.0-2", "1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-alpha.beta", "1.0.0-beta.2", "1.0.0-beta.11", "1.0.0-rc-1", "1.0.0+a-b", "1.9.0", "1.10.0"];
      order.slice(1).forEach((newer, index) => {
        for (const pair of [[newer, order[index]], [order[index], newer]]) assert.equal(latest(Object.freeze(pair)), newer);
      });`,
    ),
    solution: {
      "src/versions.js": `const parts = (version) => /^([^-+]+)(?:-([^+]+))?/.exec(version).slice(1).map((part) => part?.split("."));
        const isNumber = (id) => /^\\d+$/.test(id);
        const ids = (a, b) => isNumber(a) && isNumber(b) ? a - b : isNumber(b) - isNumber(a) || (a > b) - (a < b);
        const lists = (a, b) => a.slice(0, b.length).map((id, index) => ids(id, b[index])).find(Boolean) ?? a.length - b.length;
        const compare = ([a, preA], [b, preB]) => lists(a, b) || (preA && preB ? lists(preA, preB) : !preA - !preB);
        export const latest = (versions) => versions.toSorted((a, b) => compare(parts(a), parts(b))).at(-1);`,
    },
  },
].map((task) => ({ ...task, files: { "package.json": '{ "type": "module" }\n', ...task.files } }));
