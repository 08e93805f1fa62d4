import type { Content } from "../../../queue/records/post.ts";
import type { InlineComment } from "../../../queue/records/pull-posts.ts";
import { defang, defangLine } from "../../channels/markdown/defang.ts";
import { code, fenced, paragraphs } from "../../channels/markdown/write.ts";
import { outcomeInWords } from "../recorded-commands.ts";
import { listFindings, listPaths, notRead, openFindings, standingOf } from "./check.ts";
import { recordOf } from "./state.ts";
import type { NewFinding, Verdict } from "./verdict.ts";

export interface Presentation {
  maxComments: number;
  /** It sets no check and leaves no record. */
  advice: boolean;
  footer: string;
}

/** The one review for a verdict. Its first line is decided by code. */
export function planReview(verdict: Verdict, { maxComments, advice, footer }: Presentation): Content {
  const { reviewed, rulings, fixed, withdrawn, since, listed } = verdict;
  const added = verdict.added.filter(({ id }) => !rulings.dismissed[id]);
  const blocks = ({ id }: NewFinding) => reviewed.findings.some((one) => one.id === id && one.blocks);
  // A nit that fails the check needs a thread, or nobody could dismiss it.
  const { nits = [], others = [] } = Object.groupBy(added, (one) =>
    one.severity === "nit" && !blocks(one) ? "nits" : "others",
  );
  const inline = others.filter(({ inDiff }) => inDiff).slice(0, maxComments);
  const stillOpen = openFindings(reviewed, rulings).filter(({ id }) => !added.some((one) => one.id === id));

  const bodyWith = (inBody: NewFinding[]) =>
    paragraphs(
      `${standingOf(reviewed, rulings).title}: ${defangLine(reviewed.summary)}`,
      advice &&
        "This review is advice and does not set the check, since a directive chose its model or effort.",
      notRead(reviewed),
      since && `Reviewed what changed since ${since}.`,
      listFindings("Still open", stillOpen),
      listFindings("Fixed", fixed),
      listFindings("Withdrawn", withdrawn),
      ...inBody.map(placed),
      nits.length > 0 && folded(nits.length === 1 ? "1 nit" : `${nits.length} nits`, nits.map(placed)),
      listed.length > 0 && `Listed to the reviewer, not shown: ${listPaths(listed, 10)}.`,
      footer,
    );
  return {
    kind: "review",
    head: reviewed.head,
    body: bodyWith(others.filter((one) => !inline.includes(one))),
    plainBody: bodyWith(others),
    comments: inline.map((finding) => ({
      ...inlineComment(finding),
      finding: advice ? undefined : finding.id,
    })),
    record: advice ? undefined : recordOf(reviewed),
  };
}

const folded = (summary: string, parts: string[]) =>
  paragraphs(`<details><summary>${summary}</summary>`, ...parts, "</details>");
const placed = (finding: NewFinding) =>
  paragraphs(code(`${finding.path}:${finding.line}`), describe(finding, ""));

function inlineComment(finding: NewFinding): InlineComment {
  const { path, line, startLine } = finding;
  return {
    path,
    line,
    startLine: startLine === line ? undefined : startLine,
    body: describe(finding, "suggestion"),
  };
}

function describe({ severity, title, body, suggestion, evidence }: NewFinding, suggestionAs: string): string {
  return paragraphs(
    `**${severity}:** ${defangLine(title)}`,
    defang(body),
    evidence && `Evidence (${outcomeInWords(evidence)}):`,
    evidence && fenced(`$ ${evidence.command}\n${evidence.output}`.trimEnd(), "console"),
    // An empty block deletes the lines, and one with a blank line in it would leave that line.
    suggestion === ""
      ? `\`\`\`${suggestionAs}\n\`\`\``
      : suggestion && fenced(suggestion.replace(/\r?\n$/, ""), suggestionAs),
  );
}
