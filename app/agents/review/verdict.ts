import { z } from "zod";
import { fact } from "../../../queue/ledger.ts";
import { Severity } from "../../config/pulls.ts";
import { RecordedCommand } from "../recorded-commands.ts";
import { Finding, Reviewed, Rulings } from "./state.ts";

const SubmittedFinding = z.object({
  severity: Severity,
  path: z.string().max(1000),
  line: z.int().positive().describe("In the new file. The last line, for a range."),
  startLine: z.int().positive().optional(),
  title: z.string().min(1).max(200),
  body: z.string().max(10_000).describe("The failing case and the fix."),
  suggestion: z.string().max(10_000).optional().describe("Code that replaces exactly those lines."),
  evidence: z.int().optional().describe("The number of a run_check command that shows it."),
});

export const Submitted = z.object({
  verdict: z.enum(["approve", "request_changes"]),
  summary: z.string().min(1).max(2000).describe("One or two sentences."),
  head: z.string().min(7).describe("The commit that you reviewed."),
  findings: z.array(SubmittedFinding).max(100).describe("New ones only."),
  earlier: z.array(z.object({ id: z.string(), status: z.enum(["open", "fixed", "withdrawn"]) })).optional(),
});
export type Submitted = z.infer<typeof Submitted>;

/** `inDiff` says whether GitHub will take a comment there. */
const NewFinding = SubmittedFinding.extend({
  id: z.string(),
  inDiff: z.boolean(),
  evidence: RecordedCommand.optional(),
});
export type NewFinding = z.infer<typeof NewFinding>;

/** All that a review's posts are made from. */
export const Verdict = z.object({
  reviewed: Reviewed,
  rulings: Rulings,
  added: z.array(NewFinding),
  fixed: z.array(Finding),
  withdrawn: z.array(Finding),
  /** The head that the diff started from, if it was not the whole change. */
  since: z.string().optional(),
  /** Lockfiles and the like, which were listed and not shown. */
  listed: z.array(z.string()),
  /** No model was asked. */
  carried: z.boolean(),
});
export type Verdict = z.infer<typeof Verdict>;
export const verdictFact = fact("verdict", Verdict);
