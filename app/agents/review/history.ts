import { z } from "zod";
import { atLeast, type Person, type Rights, type Thread } from "../../../queue/records/thread.ts";
import type { Store } from "../../../queue/store.ts";
import type { RunContext } from "../preset.ts";
import {
  Covered,
  Finding,
  recoverRecord,
  reviewDoc,
  Reviewed,
  rulingsDoc,
  shadowDoc,
  tallyCommand,
} from "./state.ts";

/** What came before this review. `last` is missing if all that we have is our own posts. */
export const Past = z.object({
  last: Reviewed.optional(),
  covered: Covered.optional(),
  findings: z.array(Finding),
});
export type Past = z.infer<typeof Past>;

export async function readPast(context: RunContext): Promise<Past> {
  const { run, store, config } = context;
  const { last } = await store.get(run.silent ? shadowDoc : reviewDoc, run.request.thread);
  if (last)
    return {
      last,
      covered: last.cutShort || last.exempt || last.objects ? undefined : last,
      findings: last.findings,
    };
  const record = recoverRecord(await context.messages());
  return {
    covered: config.resumeReviewsFromPosts ? record?.covered : undefined,
    findings: record?.findings ?? [],
  };
}

export function mayDismiss({ severity }: Finding, person: Person, rights: Rights, author: Person): boolean {
  return (
    person.kind === "user" &&
    atLeast(rights, "write") &&
    !(severity === "blocking" && person.id === author.id)
  );
}

/** Records who dismissed a finding, or with no `by` opens it again. */
export async function rule(
  store: Store,
  thread: Thread,
  finding: string,
  by: string | undefined,
): Promise<void> {
  await store.update(rulingsDoc, thread, (old) => {
    const { [finding]: was, ...others } = old.dismissed;
    if (Boolean(was) === Boolean(by)) return undefined;
    return {
      value: { ...old, dismissed: by ? { ...others, [finding]: by } : others },
      commands: [tallyCommand(thread.repo.id, "dismissed", by ? 1 : -1)],
    };
  });
}

/** Catches up with threads that were resolved while we had no webhook to tell us. */
export async function catchUpOnDismissals(
  { run, channel, store }: RunContext,
  findings: Finding[],
): Promise<void> {
  const { thread, subject } = run.request;
  if (findings.length === 0) return;
  for (const { finding: id, resolvedBy: by } of (await channel.pulls?.reviewThreads(thread)) ?? []) {
    const finding = findings.find((one) => one.id === id);
    if (finding && by && mayDismiss(finding, by, await channel.rights(thread.repo, by), subject.author)) {
      await rule(store, thread, finding.id, by.login);
    }
  }
}
