import type { Content } from "../../../queue/records/post.ts";
import type { InlineComment } from "../../../queue/records/pull-posts.ts";
import { defang, defangLine } from "../../channels/markdown/defang.ts";
import { code, fenced, paragraphs } from "../../channels/markdown/write.ts";
import { Severity, type Verdict } from "./verdict.ts";

type Finding = Verdict["findings"][number];

const rank = ({ severity }: Pick<Finding, "severity">) => Severity.options.indexOf(severity);

/** The review and the check for a verdict. The first line and the conclusion are decided here, not by the model. */
export function planReview(verdict: Verdict, unread: string[], footer: string): Content[] {
  const { head } = verdict;
  const findings = verdict.findings.toSorted((a, b) => rank(a) - rank(b));
  const approved =
    verdict.verdict === "approve" && findings.every((finding) => rank(finding) > rank({ severity: "major" }));
  const [title, conclusion] = !approved
    ? (["Changes requested", "failure"] as const)
    : unread.length > 0
      ? (["Partly reviewed", "action_required"] as const)
      : (["LGTM", "success"] as const);

  const bodyWith = (listed: Finding[]) =>
    paragraphs(
      `${title}: ${defangLine(verdict.summary)}`,
      unread.length > 0 &&
        `Too large to read in full. Not read: ${unread.slice(0, 50).map(code).join(", ")}${unread.length > 50 ? ` and ${unread.length - 50} more` : ""}.`,
      ...listed.map((finding) => paragraphs(code(`${finding.path}:${finding.line}`), describe(finding, ""))),
      footer,
    );
  const plainBody = bodyWith(findings);
  const comments = findings.filter(({ inDiff }) => inDiff).map(inlineComment);
  return [
    { kind: "review", head, body: bodyWith(findings.filter(({ inDiff }) => !inDiff)), comments, plainBody },
    { kind: "check-ended", head, result: { conclusion, title, summary: plainBody } },
  ];
}

function inlineComment(finding: Finding): InlineComment {
  const { path, line, startLine } = finding;
  return {
    path,
    line,
    startLine: startLine === line ? undefined : startLine,
    body: describe(finding, "suggestion"),
  };
}

function describe({ severity, title, body, suggestion }: Finding, suggestionAs: string): string {
  return paragraphs(
    `**${severity}:** ${defangLine(title)}`,
    defang(body),
    suggestion !== undefined && fenced(suggestion.replace(/\n$/, ""), suggestionAs),
  );
}
