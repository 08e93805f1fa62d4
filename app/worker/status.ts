import { z } from "zod";
import { defineTool, type Tool } from "../../harness/tool.ts";
import { MINUTE, SECOND, sleep } from "../../queue/clock.ts";
import { mayWriteStatus } from "../../queue/counters.ts";
import { fact, type Ledger, setting } from "../../queue/ledger.ts";
import { defangLine } from "../channels/markdown/defang.ts";
import { paragraphs } from "../channels/markdown/write.ts";
import type { Services } from "./services.ts";

const FIRST_AFTER_MS = 30 * SECOND;

const wantedFact = fact("status", z.string());
const shownFact = fact("status-shown", z.string());

export function updateStatus(ledger: Ledger): Tool {
  return defineTool({
    name: "update_status",
    description:
      "On a long task, tells the thread in one line what you are doing. Call it beside other tools.",
    parameters: z.object({ text: z.string().max(300) }),
    repeatable: true,
    async run({ text }) {
      await ledger.set(wantedFact, text);
      return "Noted.";
    },
  });
}

/** Gives a run that lasts one status comment, and edits it when it has changed, ever less often. Ends by throwing when `signal` aborts. */
export async function keepStatus(
  ledger: Ledger,
  startedAt: number,
  services: Services,
  signal: AbortSignal,
): Promise<never> {
  const { redis, secrets, clock, runUrl } = services;
  await sleep(clock, startedAt + FIRST_AFTER_MS - clock.now(), signal);
  for (;;) {
    const { id, preset } = ledger.lease.run;
    const url = runUrl(id);
    const body = paragraphs(
      `Working on it. ${defangLine(secrets.redact(ledger.get(wantedFact) ?? ""))}`.trim(),
      `<sub>${preset}${url ? ` · [watch](${url})` : ""} · \`@switchboard stop\` ends it</sub>`,
    );
    if (body !== ledger.get(shownFact) && (await mayWriteStatus(redis, ledger.lease.run, clock.now()))) {
      await ledger.write({ post: { kind: "status", body } }, setting(shownFact, body));
    }
    await sleep(clock, Math.max(MINUTE, (clock.now() - startedAt) / 5), signal);
  }
}
