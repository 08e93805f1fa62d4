import { z } from "zod";
import { fact, type Ledger } from "../../../queue/ledger.ts";
import type { Run } from "../../../queue/records/run.ts";
import { Person } from "../../../queue/records/thread.ts";

/** The follow-ups that a run has been shown. Their senders direct it as much as its requester does. */
export const followUpsFact = fact(
  "follow-ups",
  z.record(z.string(), z.object({ sender: Person, task: z.string() })),
);

/** Call it before the model sees the follow-up. */
export function noteFollowUp(ledger: Ledger, { id, request, task }: Run): Promise<void> {
  return ledger.set(followUpsFact, { ...ledger.get(followUpsFact), [id]: { sender: request.sender, task } });
}
