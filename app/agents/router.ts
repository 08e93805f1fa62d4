import { z } from "zod";
import type { Question } from "../../proxy/ask-once.ts";
import type { Run } from "../../queue/records/run.ts";
import { tagged } from "./briefing.ts";

const AGENTS = {
  coding: "They ask for a change to be made, or agree to one that was proposed.",
  review: "They ask for this pull request to be reviewed.",
  explore: "They ask a question, or for anything else. Choose this when in doubt.",
};

export const FALLBACK_PRESET = "explore";

/** The router sees the requester's own words and nothing else from the thread, so nobody else can steer it. */
export function routerQuestion(
  { task, request }: Run,
  lastPreset: string | undefined,
): Question<{ agent: string }> {
  const choices = Object.entries(AGENTS).filter(
    ([name]) => name !== "review" || request.thread.kind === "pull",
  );
  const words = task.length > 4000 ? `${task.slice(0, 3000)}\n…\n${task.slice(-1000)}`.toWellFormed() : task;
  return {
    name: "choose_agent",
    system: [
      "Choose the agent for a request made on GitHub.",
      ...choices.map(([name, when]) => `- ${name}: ${when}`),
    ].join("\n"),
    prompt: `The last agent in this thread: ${lastPreset ?? "none"}.\n${tagged("request", {}, words)}`,
    schema: z.object({ agent: z.enum(choices.map(([name]) => name)) }),
  };
}
