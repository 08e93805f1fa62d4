import { z } from "zod";
import { defineTool, textResult, type Tool } from "../../../harness/tool.ts";
import { fact, type Facts, type Ledger } from "../../../queue/ledger.ts";
import type { Ending } from "../../../queue/records/ending.ts";
import { closeFence, paragraphs } from "../../channels/markdown/write.ts";
import { webUrl } from "../reach/web/fetch-page.ts";
import { fetchedFact } from "../reach/web/web-tools.ts";

const Research = z.object({
  answer: z.string().trim().min(1).max(10_000),
  claims: z
    .array(
      z.object({ claim: z.string().trim().min(1).max(1000), sources: z.array(z.string()).min(1).max(5) }),
    )
    .max(20),
});
type Research = z.infer<typeof Research>;
export const researchFact = fact("research", Research);

export function submitResearch(ledger: Ledger): Tool {
  return defineTool({
    name: "submit_research",
    description: "Hand in the answer. Each source is the URL of a page that you fetched in this run.",
    parameters: Research,
    repeatable: true,
    async run({ answer, claims }) {
      const fetched = Object.entries(ledger.get(fetchedFact) ?? {});
      const landing = (source: string) =>
        fetched.find((urls) => urls.includes(webUrl(source)?.href ?? ""))?.[1];
      const unread = new Set(claims.flatMap(({ sources }) => sources.filter((source) => !landing(source))));
      if (unread.size > 0)
        throw new Error(
          `Refused: this run never fetched ${[...unread].join(", ")}. Fetch each, or drop the claim.`,
        );
      const sourced = claims.map(({ claim, sources }) => ({
        claim,
        sources: [...new Set(sources.flatMap((one) => landing(one) ?? []))],
      }));
      await ledger.set(researchFact, { answer, claims: sourced });
      return textResult("Submitted.", { terminate: true });
    },
  });
}

/** The ending, with what was submitted in place of the model's last words. */
export function withResearch(ending: Ending, facts: Facts): Ending {
  const submitted = facts.get(researchFact);
  if (!("text" in ending)) return submitted ? { kind: "answered", text: researchInWords(submitted) } : ending;
  const unchecked = ending.text && paragraphs("_The sources of this answer were not checked._", ending.text);
  return { ...ending, text: submitted ? researchInWords(submitted) : unchecked };
}

/** As the model's own Markdown, so it has yet to be made safe. */
function researchInWords({ answer, claims }: Research): string {
  if (claims.length === 0) return paragraphs(closeFence(answer), "_No source backs this answer._");
  const urls = [...new Set(claims.flatMap(({ sources }) => sources))];
  const marks = (sources: string[]) => sources.map((url) => urls.indexOf(url) + 1).join(", ");
  return paragraphs(
    closeFence(answer),
    claims.map(({ claim, sources }) => `- ${claim.replaceAll(/\s+/g, " ")} [${marks(sources)}]`).join("\n"),
    "**Sources**",
    urls.map((url, index) => `${index + 1}. ${url.replaceAll("`", "%60")}`).join("\n"),
  );
}
