import { z } from "zod";
import { defineTool, textResult, type Tool } from "../../../harness/tool.ts";
import { fact, type Ledger } from "../../../queue/ledger.ts";
import { type FileDiff, isInDiff } from "./diff.ts";

export const Severity = z.enum(["blocking", "major", "minor", "nit"]);

const Finding = z.object({
  severity: Severity,
  path: z.string(),
  line: z.int().positive().describe("In the new file. The last line, for a range."),
  startLine: z.int().positive().optional(),
  title: z.string().min(1).max(200),
  body: z.string().max(10_000).describe("The failing case and the fix."),
  suggestion: z.string().max(10_000).optional().describe("Code that replaces exactly those lines."),
});

const Submitted = z.object({
  verdict: z.enum(["approve", "request_changes"]),
  summary: z.string().min(1).max(2000).describe("One or two sentences."),
  head: z.string().min(7).describe("The commit that you reviewed."),
  findings: z.array(Finding).max(100),
});

/** `inDiff` says whether GitHub will take a comment there. */
const Verdict = Submitted.extend({ findings: z.array(Finding.extend({ inDiff: z.boolean() })) });
export type Verdict = z.infer<typeof Verdict>;
export const verdictFact = fact("verdict", Verdict);

export function submitVerdict(ledger: Ledger, head: string, files: FileDiff[]): Tool {
  return defineTool({
    name: "submit_verdict",
    description: "Ends the review with your verdict and findings.",
    parameters: Submitted,
    async run(verdict) {
      if (!head.startsWith(verdict.head))
        throw new Error(`The commit under review is ${head}, not ${verdict.head}.`);
      const findings = verdict.findings.map((finding) => {
        const placed = { ...finding, path: finding.path.replace(/^(\/workspace|\.)\//, "") };
        return { ...placed, inDiff: isInDiff(files, placed) };
      });
      await ledger.set(verdictFact, { ...verdict, head, findings });
      return textResult("Recorded.", { terminate: true });
    },
  });
}
