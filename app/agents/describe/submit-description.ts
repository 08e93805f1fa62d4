import { z } from "zod";
import { defineTool, textResult, type Tool } from "../../../harness/tool.ts";
import type { Workspace } from "../../../harness/workspace/workspace.ts";
import { fact, setting } from "../../../queue/ledger.ts";
import { aroundBlock } from "../../channels/markdown/hidden.ts";
import { fenced } from "../../channels/markdown/write.ts";
import { startFact } from "../checkouts.ts";
import type { RunContext } from "../preset.ts";
import { citedCommand } from "../recorded-commands.ts";
import { fileAt } from "../review/change.ts";
import { inRepository } from "../review/reading.ts";
import { Description, descriptionFact } from "./description.ts";

const TEMPLATE = /^(?:\.github\/|docs\/)?pull_request_template(?:\.md|\.txt)?$/i;
const MISSING = `for path; do git cat-file -e "HEAD:$path" 2>/dev/null || printf '%s\\n' "$path"; done`;

const askedFact = fact("template-shown", z.boolean());

const describedFact = fact("described-tree", z.string());

const treeOf = async (workspace: Workspace, signal: AbortSignal) =>
  (await workspace.shell("git rev-parse HEAD^{tree}", [], signal, { maxBytes: 100 })).toString();

/** Whether the files have not changed since the last description. */
export async function isDescribed({ ledger, signal }: RunContext, workspace: Workspace): Promise<boolean> {
  return ledger.get(describedFact) === (await treeOf(workspace, signal));
}

/** `isLast` ends the run. */
export function submitDescription(context: RunContext, workspace: Workspace, { isLast = false } = {}): Tool {
  const { ledger } = context;
  return defineTool({
    name: "submit_pr_description",
    description: "Describes the whole pull request, for a reviewer.",
    parameters: Description,
    repeatable: true,
    async run(submitted, signal) {
      const tour = submitted.tour?.map((stop) => ({ ...stop, path: inRepository(stop.path) })) ?? [];
      for (const number of submitted.validation ?? []) citedCommand(ledger, number);
      const missing = await workspace.shell(
        MISSING,
        tour.map(({ path }) => path),
        signal,
      );
      if (missing.length > 0)
        throw new Error(
          `The tour may name only files that are committed at HEAD, and not:\n${missing.toString()}`,
        );
      await ledger.write(
        setting(descriptionFact, { ...submitted, tour }),
        setting(describedFact, await treeOf(workspace, signal)),
      );

      const template = !submitted.template && !ledger.get(askedFact) && (await readTemplate(context, signal));
      if (!template) return textResult("Recorded.", { terminate: isLast });
      await ledger.set(askedFact, true);
      return `This repository has a pull request template. Call this again with \`template\` set to it, filled in. Keep its headings, tick only what is true, and leave out of the other fields what it covers.\n${fenced(template)}`;
    },
  });
}

/** The default branch's. Not if the author has written a description, since the template was theirs to fill in. */
async function readTemplate(context: RunContext, signal: AbortSignal): Promise<string | undefined> {
  const { thread, subject } = context.run.request;
  const { before, after } = aroundBlock(subject.body);
  if (thread.kind === "pull" && (before + after).trim()) return undefined;
  const mirror = await context.mirror();
  const start = context.ledger.get(startFact);
  const { defaultBranch } = thread.repo;
  const [rules] =
    start?.baseBranch === defaultBranch
      ? [start.base]
      : await mirror.fetch([`refs/heads/${defaultBranch}`], signal);
  const names = await mirror.git.text(
    ["ls-tree", "--name-only", "-z", rules, "--", ".", ".github/", "docs/"],
    { signal },
  );
  const path = names.split("\0").find((name) => TEMPLATE.test(name));
  return path && (await fileAt(mirror, rules, path, signal))?.trim().slice(0, 10_000).toWellFormed();
}
