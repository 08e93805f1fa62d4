// Which findings are the same finding, from one push to the next.
import { Severity } from "../../config/pulls.ts";
import { digest, type FileDiff, numbered } from "./diff.ts";
import type { Finding } from "./state.ts";

const BODY_CHARS = 600;

export const rank = ({ severity }: { severity: Severity }) => Severity.options.indexOf(severity);

/** A line, in a form that survives re-indenting. */
export const codeOf = (line = "") => line.replaceAll(/\s+/g, "").slice(0, 200).toWellFormed();

/** A finding of an earlier review, at this head. `gone` means that the line that it was made on no longer exists. */
export type Earlier = Finding & { gone: boolean };

/** Follows a finding's line through moves and renames. `linesOf` gives a file at the new head, or nothing. */
export async function relocate(
  finding: Finding,
  files: FileDiff[],
  linesOf: (path: string) => Promise<string[] | undefined>,
): Promise<Earlier> {
  const holdsCode = ({ hunks }: FileDiff) =>
    hunks.some((hunk) =>
      numbered(hunk).some(({ number, line }) => number && codeOf(line.slice(1)) === finding.code),
    );
  const path = (await linesOf(finding.path))
    ? finding.path
    : ((files.find(({ from }) => from === finding.path) ?? files.find(holdsCode))?.path ?? finding.path);
  const [line] = ((await linesOf(path)) ?? [])
    .flatMap((text, index) => (codeOf(text) === finding.code ? [index + 1] : []))
    .toSorted((a, b) => Math.abs(a - finding.line) - Math.abs(b - finding.line));
  return { ...finding, path, line: line ?? finding.line, gone: line === undefined };
}

export type Raised = Omit<Finding, "id" | "blocks">;
export type Judgement = "open" | "fixed" | "withdrawn";

export interface Submission<New extends Raised> {
  approves: boolean;
  raised: New[];
  judged: Record<string, Judgement>;
}

export interface History {
  earlier: Earlier[];
  dismissed: Record<string, string>;
  /** The model was not shown the earlier findings, so those that it does not find again are withdrawn. */
  startsOver: boolean;
}

/** Sorts a verdict's findings into new and known, and settles the earlier ones. */
export function reconcile<New extends Raised>(
  { approves, raised, judged }: Submission<New>,
  { earlier, dismissed, startsOver }: History,
  threshold: Severity,
) {
  const again = new Map<Earlier, New>();
  const taken = new Set(earlier.map(({ id }) => id));
  const added: (New & { id: string })[] = [];
  for (const one of raised.toSorted((a, b) => rank(a) - rank(b))) {
    const [known] = earlier
      .filter((old) => !again.has(old) && isSame(old, one))
      // Whoever dismissed a lesser finding has not dismissed this one.
      .filter((old) => !dismissed[old.id] || rank(one) >= rank(old))
      .toSorted((a, b) => Math.abs(a.line - one.line) - Math.abs(b.line - one.line));
    const twice = [...added, ...again.values()].some(
      (other) => other.line === one.line && other.title === one.title && other.path === one.path,
    );
    if (twice) continue;
    if (known) again.set(known, one);
    else added.push({ ...one, id: fingerprint(one, taken) });
  }

  const judge = (old: Earlier): Judgement => {
    if (again.has(old) || dismissed[old.id]) return "open";
    return judged[old.id] ?? (startsOver ? (old.gone ? "fixed" : "withdrawn") : "open");
  };
  const { open: kept = [], fixed = [], withdrawn = [] } = Object.groupBy(earlier, judge);
  const standing = [
    ...kept.map((old) => {
      const now = again.get(old);
      return now
        ? { ...old, line: now.line, code: now.code, severity: (rank(now) < rank(old) ? now : old).severity }
        : old;
    }),
    ...added,
  ];

  // If the model asks for changes over lesser findings alone, those are what must be fixed or dismissed.
  const isSevere = (one: Raised) => rank(one) <= rank({ severity: threshold });
  const insists =
    !approves && !standing.some((one) => isSevere(one) && (!dismissed[one.id] || raised.some(isSevere)));
  const findings = standing.map(({ id, severity, path, line, title, body, code }): Finding => {
    const finding = { id, severity, path, line, title, code, body: body.slice(0, BODY_CHARS).toWellFormed() };
    return { ...finding, blocks: insists || isSevere(finding) };
  });
  return { findings, added, fixed, withdrawn, objects: !approves && standing.length === 0 };
}

/** Models reword their titles, so in the same place a shared third of the words is enough. */
export function isSame(old: Earlier, now: Raised): boolean {
  if (old.path !== now.path) return false;
  const [before, after] = [wordsOf(old.title), wordsOf(now.title)];
  const shared =
    before.filter((word) => after.includes(word)).length / Math.max(1, Math.min(before.length, after.length));
  if (old.code === now.code)
    return old.title === now.title || (shared >= 1 / 3 && Math.abs(old.line - now.line) <= 3);
  return old.gone && old.title.toLowerCase() === now.title.toLowerCase();
}

const wordsOf = (title: string) =>
  [...new Set(title.toLowerCase().match(/[\p{L}\p{N}_]{3,}/gu))].filter(
    (word) => !/^(the|and|not|for|when|with)$/.test(word),
  );

function fingerprint({ path, code, title }: Raised, taken: Set<string>): string {
  for (let nth = 0; ; nth++) {
    const id = digest([path, code, title, nth]).slice(0, 8);
    if (taken.has(id)) continue;
    taken.add(id);
    return id;
  }
}
