import { paragraphs } from "../../channels/markdown/write.ts";
import { answer } from "../answer.ts";
import { requestBriefing, tagged, threadBriefing } from "../briefing.ts";
import { type Preset, type RunContext, systemPromptIn } from "../preset.ts";
import { issueTools, writesInWords } from "./issue-tools.ts";

export const general: Preset = {
  does: "answers from GitHub alone, and opens, labels and comments on issues",
  systemPrompt: systemPromptIn(import.meta.dirname),

  async begin(context) {
    const { run, channel } = context;
    const request =
      run.request.trigger.kind === "triage"
        ? triageRequest(context)
        : requestBriefing(run, "Answer what the thread asks.");
    return {
      prompt: paragraphs(await threadBriefing(context), request),
      tools: channel.lookup ? issueTools(context, channel.lookup) : [],
    };
  },

  report(report) {
    // Whoever opened the issue did not ask for us, so they are not told that we failed. The run's record says so.
    if (report.run.request.trigger.kind === "triage" && report.ending.kind !== "answered") return [];
    return [answer(report, writesInWords(report.facts))];
  },
};

/** It comes from the default branch's settings. The issue's author has no say in it. */
function triageRequest({ repoConfig: { triage } }: RunContext): string {
  const labels = triage?.labels ?? [];
  const task = paragraphs(
    "Triage this new issue. Look for duplicates and related work, then reply to its author in a few lines: what you found, and what is missing from the report. Promise nothing.",
    labels.length > 0 && `Add whichever of these labels fit: ${JSON.stringify(labels)}.`,
    triage?.instructions,
  );
  return tagged("request", { author: "the repository's settings" }, task);
}
