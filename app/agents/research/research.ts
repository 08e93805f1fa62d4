import { paragraphs } from "../../channels/markdown/write.ts";
import { answer } from "../answer.ts";
import { requestBriefing, threadBriefing } from "../briefing.ts";
import { isConducted } from "../conductor/child.ts";
import { type Preset, type RunContext, systemPromptIn } from "../preset.ts";
import { givenFact, noteLinks } from "../reach/web/links.ts";
import { webFetch, webSearch } from "../reach/web/web-tools.ts";
import { researchFact, submitResearch, withResearch } from "./findings.ts";

export const research: Preset = {
  does: "answers from the web, with sources",
  systemPrompt: systemPromptIn(import.meta.dirname),

  async begin(context) {
    const { run, ledger, config } = context;
    const [thread] = await Promise.all([threadBriefing(context), notePeoplesLinks(context)]);
    return {
      prompt: paragraphs(thread, requestBriefing(run, "Research what the thread asks.")),
      tools: [
        ...(config.search ? [webSearch(context, config.search)] : []),
        // With the thread and the GitHub tools, it holds private code as much as a checkout would.
        webFetch(context, run.request.thread.repo.private ? "given" : "any"),
        submitResearch(ledger),
      ],
      finishers: ["submit_research"],
      reminder: (nth) =>
        nth > 0 || ledger.get(researchFact) ? undefined : "Call submit_research now, with what you have.",
    };
  },

  report: (report) => [answer({ ...report, ending: withResearch(report.ending, report.facts) })],
};

async function notePeoplesLinks(context: RunContext): Promise<void> {
  const { run, ledger, previous } = context;
  const { subject } = run.request;
  const said = (await context.messages())
    .filter(({ author }) => author.kind === "user")
    .map(({ text }) => text);
  // A child's task is a model's words.
  const texts = [subject.author.kind === "user" && subject.body, ...said, !isConducted(run) && run.task];
  await noteLinks(ledger, paragraphs(...texts), previous?.get(givenFact));
}
