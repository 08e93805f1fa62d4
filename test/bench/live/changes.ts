// Pull requests to review, written and labelled by a model. Each function has a `slip` that plants a bug in one line,
// and a `proof` that holds only without it.
const FUNCTIONS = [
  {
    code: `/** Pages are counted from 1. */
export function page(items, number, size) {
  const start = (number - 1) * size;
  return items.slice(start, start + size);
}`,
    slip: ["(number - 1) * size", "number * size"],
    proof: "page([1, 2, 3], 1, 2).join() === '1,2'",
  },
  {
    code: `/** The middle of a list of numbers that is not empty. */
export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const middle = Math.floor(sorted.length / 2);
  return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
}`,
    slip: ["toSorted((a, b) => a - b)", "toSorted()"],
    proof: "median([10, 9, 100]) === 10",
  },
  {
    code: `/** Calls an async function up to \`tries\` times, and throws its last error. */
export async function retry(attempt, tries) {
  for (let left = tries - 1; ; left--) {
    try {
      return await attempt();
    } catch (error) {
      if (left <= 0) throw error;
    }
  }
}`,
    slip: ["return await attempt()", "return attempt()"],
    proof: "await retry(((calls) => async () => calls++ > 0 || Promise.reject(new Error()))(0), 2)",
  },
  {
    code: `/** Settings with their defaults. Zero retries switches retrying off. */
export function withDefaults(settings) {
  return {
    host: settings.host ?? "localhost",
    retries: settings.retries ?? 3,
    verbose: settings.verbose ?? false,
  };
}`,
    slip: ["retries ?? 3", "retries || 3"],
    proof: "withDefaults({ retries: 0 }).retries === 0",
  },
  {
    code: `/** Whether a URL is on the company's site or one of its subdomains. */
export function isOurs(address) {
  const url = URL.parse(address);
  if (url?.protocol !== "https:") return false;
  return url.hostname === "example.com" || url.hostname.endsWith(".example.com");
}`,
    slip: ['endsWith(".example.com")', 'endsWith("example.com")'],
    proof: "!isOurs('https://badexample.com')",
  },
  {
    code: `/** Makes text safe between HTML tags. */
export function escapeHtml(text) {
  return text
    .replace(/&/g, "&amp;")
    .replace(/</g, "&lt;")
    .replace(/>/g, "&gt;");
}`,
    slip: ["/</g", "/</"],
    proof: "!escapeHtml('<<').includes('<')",
  },
  {
    code: `/** Merges ranges that overlap or touch. Each is [start, end]. */
export function mergeRanges(ranges) {
  const merged = [];
  for (const [start, end] of ranges.toSorted((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (!last || start > last[1]) merged.push([start, end]);
    else last[1] = Math.max(last[1], end);
  }
  return merged;
}`,
    slip: ["Math.max(last[1], end)", "end"],
    proof: "mergeRanges([[1, 9], [2, 3]]).join() === '1,9'",
  },
  {
    code: `/** A board of empty cells. */
export function emptyBoard(rows, columns) {
  if (rows < 1 || columns < 1) throw new RangeError("A board needs a cell.");
  const cells = Array.from({ length: rows }, () => Array(columns).fill(null));
  return { rows, columns, cells };
}`,
    slip: [
      "Array.from({ length: rows }, () => Array(columns).fill(null))",
      "Array(rows).fill(Array(columns).fill(null))",
    ],
    proof: "new Set(emptyBoard(2, 2).cells).size === 2",
  },
  {
    code: `/** Whether a token has expired. \`exp\` is in seconds since 1970, as in a JWT. */
export function hasExpired(token, now = Date.now()) {
  if (!Number.isFinite(token.exp)) return true;
  return token.exp * 1000 <= now;
}`,
    slip: ["token.exp * 1000", "token.exp"],
    proof: "!hasExpired({ exp: Date.now() / 1000 + 3600 })",
  },
  {
    code: `/** Takes the finished jobs out of the list itself, and says how many there were. */
export function dropFinished(jobs) {
  const before = jobs.length;
  for (let index = jobs.length - 1; index >= 0; index--) {
    if (jobs[index].finished) jobs.splice(index, 1);
  }
  return before - jobs.length;
}`,
    slip: ["index = jobs.length - 1; index >= 0; index--", "index = 0; index < jobs.length; index++"],
    proof: "dropFinished([{ finished: true }, { finished: true }]) === 2",
  },
  {
    code: `/** Owners and admins may edit a document, unless it is locked. */
export function mayEdit(user, document) {
  const isOwner = document.ownerId === user.id;
  const isAdmin = user.roles.includes("admin");
  return (isOwner || isAdmin) && !document.locked;
}`,
    slip: ["(isOwner || isAdmin)", "isOwner || isAdmin"],
    proof: "!mayEdit({ id: 1, roles: [] }, { ownerId: 1, locked: true })",
  },
  {
    code: `/** Remembers a loader's answers. A failure is not remembered. */
export function cached(load) {
  const answers = new Map();
  return (key) => {
    if (answers.has(key)) return answers.get(key);
    const answer = Promise.resolve().then(() => load(key));
    answers.set(key, answer);
    answer.catch(() => answers.delete(key));
    return answer;
  };
}`,
    slip: ["answers.delete(key)", "answers.delete(answer)"],
    proof:
      "await ((get) => get(1).catch(() => get(1)))(cached(((calls) => () => calls++ > 0 || Promise.reject(new Error()))(0)))",
  },
];

export const PATH = "src/helpers.js";

/** Each function once as it is and once with its slip, between two sound ones so that a finding has somewhere to miss. */
export const CHANGES = FUNCTIONS.flatMap(({ code, slip: [right, wrong], proof }, index) =>
  [code, code.replace(right, wrong)].map((version) => {
    const neighbours = [1, 2].map((step) => FUNCTIONS[(index + step) % FUNCTIONS.length].code);
    const text = `${neighbours.toSpliced(index % 3, 0, version).join("\n\n")}\n`;
    const offset = text.indexOf(version) + code.indexOf(right);
    return { text, proof, bugLine: version === code ? undefined : text.slice(0, offset).split("\n").length };
  }),
);
