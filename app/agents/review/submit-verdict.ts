import { z } from "zod";
import { defineTool, textResult, type Tool } from "../../../harness/tool.ts";
import { fact } from "../../../queue/ledger.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import type { RunContext } from "../preset.ts";
import { citedCommand } from "../recorded-commands.ts";
import type { Change } from "./change.ts";
import { isInDiff } from "./diff.ts";
import { codeOf, reconcile, relocate } from "./findings.ts";
import type { Past } from "./history.ts";
import { inRepository, type Reading } from "./reading.ts";
import { rulingsDoc } from "./state.ts";
import { Submitted, type Verdict, verdictFact } from "./verdict.ts";

/** The model gets one chance to correct its anchors. */
const correctedFact = fact("anchors-corrected", z.boolean());

export interface Reviewing {
  past: Past;
  startsOver: boolean;
  reading(this: void): Reading;
  /** Moves the review on, if the pull request has moved. */
  follow(signal: AbortSignal): Promise<boolean>;
}

export function submitVerdict(context: RunContext, reviewing: Reviewing): Tool {
  const { ledger } = context;
  const moved = () =>
    paragraphs(
      "The pull request has moved on, and so has /workspace. Read what is new, then call submit_verdict again for the new head, with every finding that still holds.",
      reviewing.reading().opening,
    );
  return defineTool({
    name: "submit_verdict",
    description: "Ends the review with your verdict and findings.",
    parameters: Submitted,
    repeatable: true,
    async run(submitted, signal) {
      const { head } = reviewing.reading().change.commits;
      if (!head.startsWith(submitted.head)) {
        if (ledger.get(verdictFact)?.reviewed.head.startsWith(submitted.head)) return moved();
        throw new Error(`The commit under review is ${head}, not ${submitted.head}.`);
      }
      // Kept before anything else: it stands for this head if the model never gets to give another.
      const verdict = await judge(submitted, context, reviewing);
      await ledger.set(verdictFact, verdict);
      if (await reviewing.follow(signal)) return moved();

      const astray = verdict.added.filter(({ inDiff, severity }) => !inDiff && severity !== "nit");
      if (astray.length === 0 || ledger.get(correctedFact))
        return textResult("Recorded.", { terminate: true });
      await ledger.set(correctedFact, true);
      const places = astray.map((one) => misplaced(one.path, one.line, reviewing.reading().change));
      throw new Error(
        `A comment's lines must lie in one hunk of the diff:\n${places.join("\n")}\nSubmit again. A finding that you leave outside the diff goes in the review's body.`,
      );
    },
  });
}

function misplaced(path: string, line: number, { files }: Change): string {
  const hunks = files.find((file) => file.path === path)?.hunks.filter(({ count }) => count > 0) ?? [];
  const ranges = hunks.slice(0, 20).map(({ start, count }) => `${start}-${start + count - 1}`);
  return `${JSON.stringify(path)}:${line}: ${ranges.length > 0 ? `its hunks are ${ranges.join(", ")}` : "no line of that file is in the diff"}`;
}

export const earlierAt = (change: Change, { findings }: Past) =>
  Promise.all(findings.map((finding) => relocate(finding, change.files, (path) => change.linesOf(path))));

async function judge(
  submitted: Submitted,
  context: RunContext,
  { past, startsOver, reading }: Reviewing,
): Promise<Verdict> {
  const { ledger, store, run, repoConfig } = context;
  const { change, since, unread } = reading();
  const placed = submitted.findings.map(async (finding) => {
    const path = inRepository(finding.path);
    return {
      ...finding,
      path,
      code: codeOf((await change.linesOf(path))?.[finding.line - 1]),
      inDiff: isInDiff(change.files, { ...finding, path }),
      evidence: finding.evidence === undefined ? undefined : citedCommand(ledger, finding.evidence),
    };
  });
  const [raised, earlier, rulings] = await Promise.all([
    Promise.all(placed),
    earlierAt(change, past),
    store.get(rulingsDoc, run.request.thread),
  ]);
  const judged = Object.fromEntries((submitted.earlier ?? []).map(({ id, status }) => [id, status]));
  const { findings, objects, ...news } = reconcile(
    { approves: submitted.verdict === "approve", raised, judged },
    { earlier, dismissed: rulings.dismissed, startsOver },
    repoConfig.review.threshold,
  );
  const { summary } = submitted;
  return {
    reviewed: {
      ...change.commits,
      patch: change.patch,
      summary,
      findings,
      objects,
      unread,
      cutShort: false,
      exempt: false,
      announced: past.last?.announced,
    },
    rulings,
    ...news,
    since: since && past.covered && past.covered.head !== change.commits.head ? past.covered.head : undefined,
    listed: change.files.filter(change.listedAs).map(({ path }) => path),
    carried: false,
  };
}
