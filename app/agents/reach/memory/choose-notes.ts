import MiniSearch from "minisearch";
import picomatch from "picomatch";
import { type Note, reachesReviews } from "./notes.ts";

export const BUDGET_CHARS = 4000;

export interface Occasion {
  isReview: boolean;
  /** The requester's words and the thread's title. */
  request: string;
  /** The whole first message, in which a review's changed files are named too. */
  prompt: string;
}

/** The notes for a run. One about a path needs that path to come up. The closest go first, until the budget is spent. */
export function chooseNotes(notes: Note[], { isReview, request, prompt }: Occasion): Note[] {
  const allowed = notes.filter((note) => !isReview || reachesReviews(note));
  const paths = allowed.some(({ path }) => path) ? pathsIn(prompt) : [];
  const words = new Set(request.toLowerCase().split(/[^\p{L}\p{N}_-]+/u));
  const matching = allowed.filter(
    ({ path }) => !path || words.has(topicOf(path)) || comesUp(path, paths, prompt),
  );

  const index = new MiniSearch<Note>({ idField: "number", fields: ["text"] });
  index.addAll(matching);
  const scores = new Map(index.search(request.slice(0, 2000)).map(({ id, score }) => [id, score]));
  const score = ({ number }: Note) => scores.get(number) ?? 0;
  let room = BUDGET_CHARS;
  return matching
    .toSorted((a, b) => Number(!a.path) - Number(!b.path) || score(b) - score(a) || b.number - a.number)
    .filter(({ text, path = "" }) => (room -= text.length + path.length) >= 0);
}

function pathsIn(text: string): string[] {
  const tokens = new Set(text.split(/[\s"'`(),:;<>=#]+/));
  return [...tokens]
    .filter((token) => token.length < 300 && /\w[./]|\.\w/.test(token))
    .map((token) => token.replace(/^\.?\/|\.$/g, ""));
}

function comesUp(path: string, paths: string[], prompt: string): boolean {
  const bare = path.replace(/\/$/, "");
  if (!bare.includes("*"))
    return prompt.includes(JSON.stringify(bare)) || paths.some((one) => `/${one}/`.includes(`/${bare}/`));
  // Brackets are part of many real paths, and more stars than this can take very long to match.
  if (bare.split(/\*+/).length > 4) return true;
  const glob = bare.replaceAll(/[()[\]!+@|?]/g, "\\$&");
  const isMatch = picomatch([`**/${glob}`, `**/${glob}/**`], { dot: true });
  return paths.some((one) => isMatch(one));
}

/** What people would call the path: "billing" for `src/billing/**`. */
function topicOf(path: string): string {
  const name = path.split("/").findLast((part) => part && !part.includes("*"));
  return name?.replace(/(?<=.)\..*/, "").toLowerCase() ?? path;
}
