import { z } from "zod";
import { defineTool, type Tool } from "../../../harness/tool.ts";
import { fact, type Ledger } from "../../../queue/ledger.ts";
import type { Request } from "../../../queue/records/request.ts";
import { defang } from "../../channels/markdown/defang.ts";
import { paragraphs } from "../../channels/markdown/write.ts";

const Description = z.object({
  title: z.string().min(1).max(200).describe("One line, in the imperative."),
  summary: z.string().min(1).max(10_000).describe("What changes and why, for a reviewer."),
});
export type Description = z.infer<typeof Description>;
export const descriptionFact = fact("description", Description);

export function submitDescription(ledger: Ledger): Tool {
  return defineTool({
    name: "submit_pr_description",
    description: "Describes the pull request that is opened from your branch when you finish.",
    parameters: Description,
    async run(description) {
      await ledger.set(descriptionFact, description);
      return "Recorded.";
    },
  });
}

export function renderDescription({ title, summary }: Description, { thread, sender }: Request) {
  return {
    // A title is plain text, but it becomes a commit's subject, where a mention pings.
    title: title
      .replaceAll(/\s+/g, " ")
      .replaceAll(/(?<!\w)@(?=\w)/g, "@\u200B")
      .trim(),
    body: paragraphs(defang(summary), `Closes #${thread.number}. Requested by @${sender.login}.`),
  };
}
