import { z } from "zod";
import { fact, setting } from "../../../queue/ledger.ts";
import type { Content } from "../../../queue/records/post.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import { endingInWords, footer, reply } from "../answer.ts";
import { requestBriefing, threadBriefing } from "../briefing.ts";
import { checkoutOf, fetchStart } from "../checkouts.ts";
import { type Preset, READ_TOOLS, type Report, type RunContext, systemPromptIn } from "../preset.ts";
import { readDiff } from "./diff.ts";
import { planReview } from "./plan-review.ts";
import { showDiff } from "./show-diff.ts";
import { submitVerdict, verdictFact } from "./verdict.ts";

const headFact = fact("head", z.string());
const unreadFact = fact("unread", z.array(z.string()));

export const review: Preset = {
  does: "reviews a pull request",
  pullsOnly: true,
  systemPrompt: systemPromptIn(import.meta.dirname),

  async begin(context) {
    const { run, ledger, signal } = context;
    const started = startReview(context);
    const checkout = started.then(({ start, branch }) => checkoutOf(start, branch));
    const diff = started.then(async ({ start }) =>
      readDiff((await context.mirror()).git, start.base, start.commit, signal),
    );
    const [workspace, thread, files, { start }] = await Promise.all([
      context.workspace(checkout),
      threadBriefing(context),
      diff,
      started,
    ]);
    const { text, unread } = showDiff(files);
    await ledger.set(unreadFact, unread);
    return {
      prompt: paragraphs(
        thread,
        `The diff at head ${start.commit}:`,
        text,
        requestBriefing(run, "Review this pull request."),
      ),
      tools: [...READ_TOOLS.map((name) => workspace.tool(name)), submitVerdict(ledger, start.commit, files)],
      reminder: () =>
        ledger.get(verdictFact) ? undefined : "Nothing is posted until you call submit_verdict. Call it now.",
    };
  },

  report(report) {
    const verdict = report.facts.get(verdictFact);
    return verdict
      ? planReview(verdict, report.facts.get(unreadFact) ?? [], footer(report))
      : noVerdict(report);
  },
};

/** A push is reviewed at the head that it pushed, even if the pull request has moved on. */
async function startReview(context: RunContext) {
  const { thread, trigger } = context.run.request;
  const pull = await context.channel.pull(thread);
  const head = trigger.kind === "push" ? trigger.pull.head.commit : pull.head.commit;
  await context.ledger.write(setting(headFact, head), { post: { kind: "check-started", head } });
  const start = await fetchStart(context, { ...pull, head: { ...pull.head, commit: head } });
  return { start, branch: pull.head.branch };
}

function noVerdict(report: Report): Content[] {
  const { request } = report.run;
  const head =
    request.trigger.kind === "push" ? request.trigger.pull.head.commit : report.facts.get(headFact);
  const why =
    report.ending.kind === "answered"
      ? "**The review failed.** The model gave no verdict."
      : endingInWords(report);
  const summary = paragraphs(why, "Comment `@switchboard review` to try again.", footer(report));
  const result = { conclusion: "action_required", title: "Not reviewed", summary } as const;
  return [reply(request, summary), ...(head ? [{ kind: "check-ended", head, result } as const] : [])];
}
