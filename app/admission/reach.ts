import { z } from "zod";
import { HOUR } from "../../queue/clock.ts";
import type { Doc } from "../../queue/store.ts";
import type { Admission, Ask, Handler } from "./admission.ts";
import { admitMemory, learnFrom } from "./memory.ts";
import { startRun } from "./start-run.ts";

/** Anyone can open an issue, so what that can cost is small. */
const TRIAGE = { preset: "general", minutes: 10, dollars: 0.5 };
const TRIAGES_AN_HOUR = 20;

const Triaged = z.object({ issues: z.array(z.object({ number: z.number(), at: z.number() })).default([]) });
const triagedDoc: Doc<z.infer<typeof Triaged>> = { name: "triaged", schema: Triaged, keepMs: HOUR };

export const admitReach: Handler = async (ask, admission) => {
  const { trigger } = ask.request;
  if (trigger.kind === "triage") {
    await triage(ask, admission);
    return true;
  }
  await learnFrom(ask, admission);
  // A reply without a mention may still need an answer.
  return trigger.kind === "correction" ? trigger.mentioned === true : admitMemory(ask, admission);
};

async function triage(ask: Ask, admission: Admission): Promise<void> {
  const { config, store, clock, log } = admission;
  if (!config.allowTriage || !ask.repoConfig.triage) return;
  const { repo, number } = ask.request.thread;
  const { issues } = await store.update(triagedDoc, { repo }, (old) => {
    const at = clock.now();
    const recent = old.issues.filter((issue) => issue.at > at - HOUR);
    const isNew = !recent.some((issue) => issue.number === number);
    return isNew && recent.length < TRIAGES_AN_HOUR
      ? { value: { issues: [...recent, { number, at }] } }
      : undefined;
  });
  const started = issues.some((issue) => issue.number === number)
    ? await startRun(ask, { choices: TRIAGE, automatic: true, needs: "none" }, admission)
    : `The repository has had ${TRIAGES_AN_HOUR} in the last hour.`;
  if (typeof started === "string")
    log.warn({ request: ask.request.id, reason: started }, "An issue was not triaged");
}
