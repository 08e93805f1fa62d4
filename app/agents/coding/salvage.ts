// No ending loses work.
import { z } from "zod";
import type { Workspace } from "../../../harness/workspace/workspace.ts";
import { messageOf } from "../../../queue/errors.ts";
import { fact, setting } from "../../../queue/ledger.ts";
import type { Ending } from "../../../queue/records/ending.ts";
import type { RunContext } from "../preset.ts";
import { attach } from "../reach/attach-file.ts";
import { type Branch, publishedFact } from "./branch.ts";
import { inspectContent } from "./inspect.ts";
import { type Plan, WORK_BLOB } from "./plan.ts";

const SHOWN_PATCH_BYTES = 20_000;

/** Work that was not pushed. Without `head`, it could not be got out of the box either. `patch` is set if it is short. */
const Kept = z.object({
  why: z.string(),
  head: z.string().optional(),
  needs: z.array(z.string()).default([]),
  patch: z.string().optional(),
});
export type Kept = z.infer<typeof Kept>;
export const keptFact = fact("kept", Kept);

export interface Site {
  context: RunContext;
  workspace: Workspace;
  branch: Branch;
  plan: Promise<Plan>;
}

/** Publishes what the model did not, if the ending allows, and keeps with the run whatever is left. */
export async function salvage(site: Site, ending: Ending, signal: AbortSignal): Promise<void> {
  const { context, workspace, branch } = site;
  const { ledger } = context;
  const plan = await site.plan;
  const unpushedHead = async () => {
    const head = await workspace.head(signal);
    const last = ledger.get(publishedFact);
    // What an earlier run left stays where it is, unless this one has added to it.
    return (last ? [last.head, last.local] : [plan.kept?.head ?? plan.commit]).includes(head)
      ? undefined
      : head;
  };

  let why =
    ending.kind === "stopped" ? "A run that is stopped pushes nothing more." : "It was left uncommitted.";
  try {
    const isFinished = ending.kind === "answered";
    const commitTheRest = () => workspace.commitAll("Keep unfinished work", signal);
    if (!isFinished) await commitTheRest();
    if (ending.kind !== "stopped" && (await unpushedHead())) {
      await branch
        .publish(signal, isFinished ? undefined : "the run did not finish")
        .catch((error: unknown) => void (why = messageOf(error)));
    }
    await commitTheRest();
    const head = await unpushedHead();
    if (head) await keep(site, head, why, signal);
  } catch (error) {
    await ledger.set(keptFact, { why: messageOf(error), needs: [] });
  }
}

async function keep(
  { context, branch, plan }: Site,
  head: string,
  why: string,
  signal: AbortSignal,
): Promise<void> {
  const { run, ledger } = context;
  const needs = await branch.known();
  const received = await branch.receive(head, signal);
  await using outgoing = received.outgoing;
  if (!received.bundle) return;
  await ledger.write({ blob: WORK_BLOB, data: received.bundle }, setting(keptFact, { why, head, needs }));

  try {
    await inspectContent(outgoing, head, needs, context);
    const patch = await outgoing.patch(ledger.get(publishedFact)?.head ?? (await plan).anchor, head);
    if (patch.length <= SHOWN_PATCH_BYTES)
      await ledger.set(keptFact, { why, head, needs, patch: patch.toString() });
    if (context.runUrl(run.id)) await attach(ledger, "unpushed.patch", patch);
  } catch (error) {
    context.log.info(
      { run: run.id, reason: messageOf(error) },
      "Unpushed work is kept, but its patch is not shown",
    );
  }
}
