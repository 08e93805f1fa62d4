import { z } from "zod";
import { fact, type Facts, type Ledger } from "../../queue/ledger.ts";

const remarksFact = fact("workspace-remarks", z.record(z.string(), z.string()));

/** Keeps a paragraph of Markdown for the run's answer, in place of any earlier one on the topic. */
export function remark(ledger: Ledger, topic: string, text: string): Promise<void> {
  return ledger.set(remarksFact, { ...ledger.get(remarksFact), [topic]: text });
}

/** What the people who read a run's answer should know about its workspace. */
export function remarksOf(facts: Facts): string[] {
  return Object.values(facts.get(remarksFact) ?? {});
}
