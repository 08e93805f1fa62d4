import pLimit from "p-limit";
import { z } from "zod";
import { defineTool, type Tool } from "../../../harness/tool.ts";
import { commandsOf } from "../../../queue/effects.ts";
import { type Change, fact, type Facts, setting } from "../../../queue/ledger.ts";
import { runIdOf } from "../../../queue/records/run.ts";
import type { Lookup } from "../../channels/lookup.ts";
import { defang } from "../../channels/markdown/defang.ts";
import { code, paragraphs } from "../../channels/markdown/write.ts";
import { isConducted } from "../conductor/child.ts";
import type { RunContext } from "../preset.ts";
import { findIssue } from "../reach/github-tools.ts";

/** By a hash of what was asked, so that asking again after an unclear failure is the same write. `done` is in words. */
const writesFact = fact(
  "issue-writes",
  z.record(z.string(), z.object({ triedAt: z.number(), done: z.string().optional() })),
);

const Text = z.string().trim().min(1).max(20_000);
const Labels = z.array(z.string()).max(10).default([]);

/** What the run changed, from our record and not from the model's account. */
export function writesInWords(facts: Facts): string {
  return Object.values(facts.get(writesFact) ?? {})
    .flatMap(({ done }) => (done ? [`- ${done}`] : []))
    .join("\n");
}

interface Write {
  key: string;
  /** When an earlier try began, if one did. */
  triedAt: number | undefined;
}
/** Has its effect, or hands back the changes that will. */
type Act = (write: Write) => Promise<{ done: string; changes?: Change[] }>;

/** Writes to the issues of the run's own repository. */
export function issueTools(context: RunContext, lookup: Lookup): Tool[] {
  const { run, repoConfig, secrets } = context;
  const { thread, sender, trigger } = run.request;
  const { repo } = thread;
  const isTriage = trigger.kind === "triage";
  const inTurn = pLimit(1);
  const signed = (body: string) =>
    paragraphs(
      defang(secrets.redact(body)),
      `<sub>Asked for by ${code(sender.login)} in #${thread.number}.</sub>`,
    );

  /** `check` throws if the write is not allowed or not possible, and then it does not count. */
  const tool = <Args>(
    name: string,
    description: string,
    parameters: z.ZodType<Args>,
    check: (args: Args) => Promise<Act>,
  ) =>
    defineTool({
      name,
      description,
      parameters,
      repeatable: true,
      async run(args, _, callId) {
        if (isConducted(run)) throw new Error("Refused: a child run only reads.");
        if (isTriage && name !== "label_issue")
          throw new Error("Refused: triage only labels. Your last message is its comment.");
        const act = await check(args);
        // Labels may be put back on purpose, and a repeat of that does no harm.
        const key = runIdOf({ id: JSON.stringify([name, args, name === "label_issue" && callId]) });
        return inTurn(() => writeOnce(context, key, act));
      },
    });

  /** In the repository's own spelling. GitHub would create a label that it does not know. */
  async function existing(names: string[]): Promise<string[]> {
    const known = names.length > 0 ? await lookup.labels(repo) : [];
    return names.map((name) => {
      const label = known.find((one) => isSame(one, name));
      if (!label)
        throw new Error(
          `There is no label ${JSON.stringify(name)}. There are: ${JSON.stringify(known.slice(0, 200))}`,
        );
      return label;
    });
  }

  return [
    tool(
      "open_issue",
      "Open an issue in this repository.",
      z.object({ title: Text.max(200), body: Text, labels: Labels }),
      async (args) => {
        const labels = await existing(args.labels);
        return async ({ key, triedAt }) => {
          const fields = {
            title: secrets.redact(args.title).replaceAll(/\s+/g, " "),
            body: signed(args.body),
            labels,
          };
          const { number } = await lookup.ensureIssue(repo, {
            ...fields,
            id: `${run.id}-issue-${key}`,
            triedAt,
          });
          return { done: `Opened #${number}.` };
        };
      },
    ),

    tool(
      "label_issue",
      "Add or remove an issue's labels.",
      z.object({ number: z.int(), add: Labels, remove: Labels }),
      async (args) => {
        const { number } = args;
        if (args.add.length + args.remove.length === 0) throw new Error("Name a label to add or remove.");
        const allowed = repoConfig.triage?.labels ?? [];
        const isOffered = (name: string) => allowed.some((one) => isSame(one, name));
        if (isTriage && (number !== thread.number || args.remove.length > 0 || !args.add.every(isOffered)))
          throw new Error(
            `Refused: triage only adds labels to #${thread.number}, from ${JSON.stringify(allowed)}.`,
          );
        const [issue, labels] = await Promise.all([
          findIssue(lookup, repo, number),
          existing([...args.add, ...args.remove]),
        ]);
        if (issue.kind === "pull")
          throw new Error("Refused: a pull request's labels can start merges and workflows.");
        const [add, remove] = [labels.slice(0, args.add.length), labels.slice(args.add.length)];
        return async () => {
          await lookup.relabel(repo, number, add, remove);
          const changes = [
            ...add.map((name) => `added ${code(name)}`),
            ...remove.map((name) => `removed ${code(name)}`),
          ];
          return { done: `Labels of #${number}: ${changes.join(", ")}.` };
        };
      },
    ),

    tool(
      "comment_on_issue",
      "Comment on another issue.",
      z.object({ number: z.int(), body: Text }),
      async ({ number, body }) => {
        if (number === thread.number) throw new Error("Your last message is posted in this thread.");
        const { kind } = await findIssue(lookup, repo, number);
        if (kind === "pull")
          throw new Error("Refused: a comment on a pull request can be a command to merge or deploy it.");
        return async ({ key }) => {
          const commands = commandsOf(
            run.id,
            { repo, number, kind },
            { posts: [{ kind: "comment", key, body: signed(body) }] },
          );
          return { done: `Commented on #${number}.`, changes: [{ effects: { commands } }] };
        };
      },
    ),
  ];
}

async function writeOnce(
  { ledger, config, repoConfig, clock }: RunContext,
  key: string,
  act: Act,
): Promise<string> {
  const writes = ledger.get(writesFact) ?? {};
  const earlier = writes[key];
  if (earlier?.done) return `This was done already. ${earlier.done}`;
  const most = Math.min(config.issueWrites, repoConfig.issueWrites ?? Infinity);
  if (!earlier && Object.keys(writes).length >= most)
    throw new Error(`Refused: a run may write to issues ${most} times.`);

  const triedAt = earlier?.triedAt ?? clock.now();
  await ledger.set(writesFact, { ...writes, [key]: { triedAt } });
  const { done, changes = [] } = await act({ key, triedAt: earlier?.triedAt });
  await ledger.write(setting(writesFact, { ...writes, [key]: { triedAt, done } }), ...changes);
  return done;
}

const isSame = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
