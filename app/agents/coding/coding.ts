import { z } from "zod";
import { defineTool, type Tool } from "../../../harness/tool.ts";
import type { Workspace } from "../../../harness/workspace/workspace.ts";
import { messageOf } from "../../../queue/errors.ts";
import { fact } from "../../../queue/ledger.ts";
import type { Content } from "../../../queue/records/post.ts";
import type { Run } from "../../../queue/records/run.ts";
import type { Pull } from "../../channels/channel.ts";
import { defang } from "../../channels/markdown/defang.ts";
import { code, paragraphs } from "../../channels/markdown/write.ts";
import { answer } from "../answer.ts";
import { requestBriefing, threadBriefing } from "../briefing.ts";
import { checkoutOf, fetchStart, pullOf } from "../checkouts.ts";
import { type Preset, READ_TOOLS, type Report, systemPromptIn } from "../preset.ts";
import { Branch, ownBranch, publishedFact } from "./branch.ts";
import { descriptionFact, renderDescription, submitDescription } from "./description.ts";

const unpublishedFact = fact("unpublished", z.string());

export const coding: Preset = {
  does: "makes a change, as a new pull request or as commits on this one",
  systemPrompt: systemPromptIn(import.meta.dirname),

  async begin(context) {
    const { run, ledger } = context;
    const [pull, thread] = await Promise.all([pullOf(context), threadBriefing(context)]);
    const bound = boundBranch(run, pull);
    const start = fetchStart(context, pull);
    const workspace = await context.workspace(start.then((fetched) => checkoutOf(fetched, bound)));
    const branch = new Branch(context, workspace, start, bound);
    return {
      prompt: paragraphs(thread, requestBriefing(run, "Make the change that the thread asks for.")),
      tools: [
        ...[...READ_TOOLS, ...(["bash", "edit", "write"] as const)].map((name) => workspace.tool(name)),
        publishBranch(workspace, branch),
        ...(pull ? [] : [submitDescription(ledger)]),
      ],
      reminder: () =>
        !pull && ledger.get(publishedFact) && !ledger.get(descriptionFact)
          ? "The pull request has no description yet. Call submit_pr_description, then give your final message again."
          : undefined,
      async postStep(ending, signal) {
        try {
          const unfinished = ending.kind !== "answered";
          if (unfinished) await workspace.commitAll("Keep unfinished work", signal);
          await branch.publish(signal, { aside: unfinished });
        } catch (error) {
          await ledger.set(unpublishedFact, messageOf(error));
        }
      },
    };
  },

  report,
};

function boundBranch(run: Run, pull: Pull | undefined): string {
  if (!pull) return ownBranch(run);
  // In this repository, a fork's code would run in CI with the repository's secrets.
  if (pull.head.inFork)
    throw new Error("This pull request comes from a fork, which Switchboard does not push to.");
  if (pull.state !== "open") throw new Error(`This pull request is ${pull.state}. Ask on an issue instead.`);
  return pull.head.branch === run.request.thread.repo.defaultBranch ? ownBranch(run) : pull.head.branch;
}

function publishBranch(workspace: Workspace, branch: Branch): Tool {
  return defineTool({
    name: "publish_branch",
    description: "Pushes the commits at HEAD. Commit everything first.",
    parameters: z.object({}),
    async run(_, signal) {
      const uncommitted = await workspace.uncommitted(signal);
      if (uncommitted) throw new Error(`Commit or remove these first:\n${uncommitted}`);
      const published = await branch.publish(signal);
      if (!published) throw new Error("There is no new commit to publish.");
      return `Pushed ${published.head} to ${published.branch}.`;
    },
  });
}

function report(report: Report): Content[] {
  const { run, facts, ending } = report;
  const { thread, subject } = run.request;
  const published = facts.get(publishedFact);
  const unpublished = facts.get(unpublishedFact);
  const aside = thread.kind === "pull" && published?.branch === ownBranch(run);
  const comment = answer(
    report,
    published &&
      `Pushed ${published.head} to ${code(published.branch)}${aside ? ", not to this pull request's branch" : ""}.`,
    unpublished && `**Some work was not pushed.** ${defang(unpublished)}`,
  );
  if (!published || thread.kind === "pull" || ending.kind !== "answered") return [comment];

  const description = facts.get(descriptionFact) ?? { title: subject.title, summary: ending.text };
  const pull = {
    branch: published.branch,
    base: thread.repo.defaultBranch,
    ...renderDescription(description, run.request),
  };
  return [
    { kind: "pull", ...pull },
    { ...comment, announcesPull: true },
  ];
}
