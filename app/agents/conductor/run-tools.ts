import { z } from "zod";
import { textTurns } from "../../../harness/pi/transcript.ts";
import { defineTool, type Tool } from "../../../harness/tool.ts";
import { spendOf } from "../../../proxy/meter.ts";
import { readRun } from "../../../queue/ledger.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import { inDollars } from "../answer.ts";
import { tagged } from "../briefing.ts";
import type { RunContext } from "../preset.ts";
import { cut } from "../reach/pages.ts";
import { withResearch } from "../research/findings.ts";
import type { Family, Standing } from "./family.ts";

/** For all the answers in one result. */
const ANSWER_CHARS = 60_000;
const EARLIER_CHARS = 60_000;
const Text = z.string().trim().min(1).max(20_000);

export function runTools(context: RunContext, family: Family): Tool[] {
  const find = (all: Standing[], id: string) => {
    const child = all.find((one) => one.id === id);
    if (!child) throw new Error(`This run has no child ${id}. Call list_runs.`);
    return child;
  };
  /** A message that its child never read has run by itself, and has an answer of its own. */
  const withMessages = (all: Standing[], id: string) => [find(all, id), ...all.filter(({ to }) => to === id)];
  /** The children whose answers the model has been given. After a takeover it may be given one again. */
  const told = new Set<string>();

  return [
    defineTool({
      name: "spawn_run",
      description:
        "Start a child run. With from: conversation it also gets the text of your conversation so far.",
      parameters: z.object({
        agent: z.enum(["explore", "general", "research"]),
        task: Text,
        from: z.enum(["fresh", "conversation"]).default("fresh"),
      }),
      repeatable: true,
      async run({ agent, task, from }) {
        const earlier = from === "conversation" ? await conversationOf(context) : undefined;
        const { child, isNew } = await family.start({ agent, task, earlier, variant: from });
        return isNew
          ? `Started ${child.id}, with ${inDollars(child.dollars)} to spend.`
          : `You have started this already, as ${child.id}. For a new run, change the task.`;
      },
    }),
    defineTool({
      name: "send_to_run",
      description: "Give a working child further instructions, which it reads at its next turn.",
      parameters: z.object({ id: z.string(), message: Text }),
      repeatable: true,
      async run({ id, message }, _, callId) {
        const child = find(await family.look(), id);
        if (!child.isLive)
          throw new Error(`${id} has ended. Read its answer with get_run_status, or start another.`);
        const earlier = `The conductor's earlier request, which another run has answered:\n${child.task}`;
        await family.start({ agent: child.agent, task: message, earlier, variant: callId }, child);
        return "Sent.";
      },
    }),
    defineTool({
      name: "await_runs",
      description:
        "Wait for children to end, and get their answers. Without ids, all that you have not heard from.",
      parameters: z.object({
        ids: z.array(z.string()).max(30).optional(),
        until: z.enum(["all", "any"]).default("all"),
      }),
      repeatable: true,
      async run({ ids, until }, signal) {
        const before = await family.look();
        const awaited = ids?.length
          ? [...new Set(ids)]
          : before.filter(({ id, to }) => !to && !told.has(id)).map(({ id }) => id);
        if (awaited.length === 0) return "There is no child to wait for.";
        const groups = awaited.map((id) => withMessages(before, id));
        const why = await family.wait(
          (live) =>
            groups[until === "all" ? "every" : "some"]((group) => group.every(({ id }) => !live.has(id))),
          signal,
        );
        const after = await family.look();
        for (const id of awaited) if (withMessages(after, id).every(({ isLive }) => !isLive)) told.add(id);
        return paragraphs(
          why === "follow-up" && "The wait was cut short, because someone has written to you.",
          accounts(awaited.flatMap((id) => withMessages(after, id))),
        );
      },
    }),
    defineTool({
      name: "list_runs",
      description: "List your children.",
      parameters: z.object({}),
      repeatable: true,
      async run() {
        const lines = (await family.look()).map(
          (child) => `${headline(child)} ${JSON.stringify(child.task.slice(0, 100))}`,
        );
        return lines.join("\n") || "This run has no children.";
      },
    }),
    defineTool({
      name: "get_run_status",
      description: "A child's state, and its answer or its latest words.",
      parameters: z.object({ id: z.string() }),
      repeatable: true,
      run: async ({ id }) => accounts(withMessages(await family.look(), id)),
    }),
  ];
}

async function conversationOf({ redis, run }: RunContext): Promise<string> {
  const turns = textTurns((await readRun(redis, run.id))?.session ?? []);
  const text = turns
    .map(({ role, text: said }) => `${role === "user" ? "To the conductor" : "The conductor"}:\n${said}`)
    .join("\n\n");
  return text.length > EARLIER_CHARS
    ? `(The start is left out.)\n${text.slice(-EARLIER_CHARS).toWellFormed()}`
    : text;
}

function headline({ id, agent, to, record }: Standing): string {
  const name = `${id} (${to ? `your message to ${to}` : agent})`;
  if (!record) return `${name} is no longer on record.`;
  const { ending } = record;
  if (ending?.kind === "steered") return `${name} was read.`;
  const { turns, dollars } = spendOf(record);
  if (!ending && record.events.length === 0) return `${name} is waiting for its turn.`;
  const state = !ending
    ? "is working"
    : ending.kind === "limit"
      ? `stopped early, at its limit of ${ending.limit}`
      : { answered: "has answered", failed: "has failed", stopped: "was stopped" }[ending.kind];
  return `${name} ${state}: ${turns} turns, ${inDollars(dollars)}.`;
}

function accounts(children: Standing[]): string {
  const words = children.map(wordsOf);
  const share = Math.floor(ANSWER_CHARS / Math.max(1, words.filter(Boolean).length));
  const isShortened = share < ANSWER_CHARS && words.some((text = "") => text.length > share);
  return paragraphs(
    ...children.flatMap((child, index) => [
      headline(child),
      words[index] && tagged("message", { author: `child run ${child.id}` }, cut(words[index], share)),
    ]),
    isShortened && "get_run_status gives more of one answer.",
  );
}

function wordsOf({ agent, record }: Standing): string | undefined {
  if (!record?.ending)
    return textTurns(record?.session ?? []).findLast(({ role }) => role === "assistant")?.text;
  const ending = agent === "research" ? withResearch(record.ending, record) : record.ending;
  return ending.kind === "failed" ? ending.reason : "text" in ending ? ending.text : undefined;
}
