import type { Secrets } from "../../proxy/secrets.ts";
import type { Clock } from "../../queue/clock.ts";
import { messageOf } from "../../queue/errors.ts";
import type { Content } from "../../queue/records/post.ts";
import type { Request } from "../../queue/records/request.ts";
import { atLeast } from "../../queue/records/thread.ts";
import type { Runs } from "../../queue/runs.ts";
import { reply } from "../agents/answer.ts";
import type { Channel } from "../channels/channel.ts";
import { defang } from "../channels/markdown/defang.ts";
import type { Models } from "../config/models.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { decide } from "./decide.ts";

export interface Admission {
  runs: Runs;
  channel: Channel;
  config: OperatorConfig;
  models: Models;
  secrets: Secrets;
  clock: Clock;
}

/** Starts a run, or says why not. Safe to repeat. It throws to be tried again, until its last try. */
export async function admit(request: Request, isLastTry: boolean, admission: Admission): Promise<void> {
  try {
    await tryToAdmit(request, admission);
  } catch (error) {
    if (!isLastTry) throw error;
    const reason = defang(admission.secrets.redact(messageOf(error)));
    await admission.runs.answer(request, [reply(request, `**Switchboard could not start.** ${reason}`)]);
  }
}

async function tryToAdmit(
  request: Request,
  { runs, channel, config, models, clock }: Admission,
): Promise<void> {
  const { thread, sender, trigger } = request;
  const rights = await channel.rights(thread.repo, sender);
  if (!atLeast(rights, "write")) {
    if (trigger.kind === "push") return;
    // Each person is told once in a while, so that strangers cannot spend our rate limit.
    const refusal = reply(request, "Only people with write access to this repository can ask Switchboard.");
    return runs.answer({ ...request, id: `${thread.repo.id}/stranger/${sender.id}` }, [refusal]);
  }

  const decision = decide(request, { rights, config, models, now: clock.now() });
  if (decision.kind === "reply") return runs.answer(request, [reply(request, decision.text)]);
  const seen: Content[] = trigger.kind === "mention" ? [{ kind: "reaction", origin: trigger.origin }] : [];
  await runs.admit(decision.run, seen);
}
