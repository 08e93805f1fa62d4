import { paragraphs } from "../../channels/markdown/write.ts";
import { answer } from "../answer.ts";
import { requestBriefing, threadBriefing } from "../briefing.ts";
import { checkoutOf, fetchStart, pullOf } from "../checkouts.ts";
import { type Preset, READ_TOOLS, systemPromptIn } from "../preset.ts";
import { attachFile } from "../reach/attach-file.ts";

export const explore: Preset = {
  does: "answers a question about the code, running it if needed",
  systemPrompt: systemPromptIn(import.meta.dirname),

  async begin(context) {
    const { run } = context;
    const checkout = pullOf(context).then(async (pull) => {
      const start = await fetchStart(context, pull);
      return checkoutOf(start, pull?.head.branch ?? start.baseBranch);
    });
    const [workspace, thread] = await Promise.all([context.workspace(checkout), threadBriefing(context)]);
    return {
      prompt: paragraphs(thread, requestBriefing(run, "Answer what the thread asks.")),
      tools: [
        ...[...READ_TOOLS, "bash" as const].map((name) => workspace.tool(name)),
        ...attachFile(context, workspace),
      ],
    };
  },

  report: (report) => [answer(report)],
};
