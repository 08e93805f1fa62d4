import { z } from "zod";
import { spendOf } from "../../../proxy/meter.ts";
import { fact } from "../../../queue/ledger.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import { answer, inDollars } from "../answer.ts";
import { requestBriefing, threadBriefing } from "../briefing.ts";
import { type Preset, type Report, systemPromptIn } from "../preset.ts";
import { childrenFact } from "./child.ts";
import { Family } from "./family.ts";
import { runTools } from "./run-tools.ts";

/** Null when the price is unknown. */
const childrenSpentFact = fact("children-spent", z.number().nullable());

export const conductor: Preset = {
  does: "splits a large question among other agents, and puts their answers together",
  holdsNoSlot: true,
  systemPrompt: systemPromptIn(import.meta.dirname),

  async begin(context) {
    const family = new Family(context);
    return {
      prompt: paragraphs(
        await threadBriefing(context),
        requestBriefing(context.run, "Answer what the thread asks."),
      ),
      tools: runTools(context, family),
      async reminder(nth) {
        if (nth > 0 || !(await family.look()).some(({ isLive }) => isLive)) return undefined;
        return "Some children are still working. Call await_runs, or give your whole answer again to have them stopped.";
      },
      async postStep() {
        const spent = (await family.look()).map(({ record }) => (record ? spendOf(record).dollars : null));
        await context.ledger.set(
          childrenSpentFact,
          spent.reduce((sum, one) => (sum === null || one === null ? null : sum + one), 0),
        );
      },
    };
  },

  report: (report) => [answer(report, childrenInWords(report))],
};

/** The footer has only the conductor's own cost. */
function childrenInWords({ facts }: Report): string | undefined {
  const count = facts.get(childrenFact)?.filter(({ to }) => !to).length;
  if (!count) return undefined;
  return `<sub>${count === 1 ? "1 child run" : `${count} child runs`} also cost ${inDollars(facts.get(childrenSpentFact) ?? null)}.</sub>`;
}
