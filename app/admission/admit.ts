import { messageOf } from "../../queue/errors.ts";
import type { Request } from "../../queue/records/request.ts";
import type { Choices } from "../../queue/records/run.ts";
import { atLeast } from "../../queue/records/thread.ts";
import { defang } from "../channels/markdown/defang.ts";
import type { Models } from "../config/models.ts";
import { RepoConfig } from "../config/repository.ts";
import type { Admission, Ask, Handler } from "./admission.ts";
import { admitComment } from "./commands.ts";
import { readDirective } from "./directives.ts";
import { admitFleet } from "./fleet.ts";
import { type Directive, parseComment } from "./parse-comment.ts";
import { admitPulls, admitQuietly, failPulls } from "./pulls.ts";
import { admitReach } from "./reach.ts";
import { readRepoConfig, reportFault } from "./repo-config.ts";
import { say } from "./start-run.ts";

const handlers: Handler[] = [admitFleet, admitReach, admitPulls, admitComment];

/** Starts a run, or says why not. Safe to repeat. It throws to be tried again, until its last try. */
export async function admit(request: Request, isLastTry: boolean, admission: Admission): Promise<void> {
  try {
    await tryToAdmit(request, admission);
  } catch (error) {
    if (!isLastTry) throw error;
    const reason = defang(admission.secrets.redact(messageOf(error)));
    if (await failPulls(request, reason, admission)) return;
    await say(request, `**Switchboard could not start.** ${reason}`, admission);
  }
}

async function tryToAdmit(request: Request, admission: Admission): Promise<unknown> {
  if (await admitQuietly(request, admission)) return undefined;
  const { thread, sender, trigger } = request;
  const comment = trigger.kind === "mention" && readComment(trigger.before, trigger.after, admission.models);
  const isStop = typeof comment === "object" && comment.command?.startsWith("stop");
  const [rights, config] = await Promise.all([
    admission.channel.rights(thread.repo, sender),
    isStop ? { repoConfig: RepoConfig.parse({}) } : readRepoConfig(request, admission),
  ]);
  const ask: Ask = { request, rights, ...config };

  if (comment !== false) {
    if (!atLeast(rights, "write")) {
      // Each person is told once in a while, so that strangers cannot spend our rate limit.
      const once = { ...request, id: `${thread.repo.id}/stranger/${sender.id}` };
      return say(once, "Only people with write access to this repository can ask Switchboard.", admission);
    }
    if (typeof comment === "string") return say(request, comment, admission);
    ask.comment = comment;
  } else if (trigger.kind === "push" && ask.repoConfigFault && atLeast(rights, "write")) {
    await reportFault(request, ask.repoConfigFault, admission);
  }
  for (const handle of handlers) if (await handle(ask, admission)) break;
  return undefined;
}

/** The comment, or what is wrong with its directives. */
function readComment(before: string, after: string, models: Models): NonNullable<Ask["comment"]> | string {
  const read = (directive: Directive) => readDirective(directive, models);
  const { directives, command, text } = parseComment(before, after, (one) => typeof read(one) !== "string");
  const results = directives.map(read);
  const faults = results.filter((result) => typeof result === "string");
  if (faults.length > 0) return faults.slice(0, 4).join("\n\n");
  return { command, text, choices: results.reduce<Choices>((all, one) => Object.assign(all, one), {}) };
}
