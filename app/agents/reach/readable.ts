import { atLeast, type Repo } from "../../../queue/records/thread.ts";
import type { Lookup } from "../../channels/lookup.ts";
import { isRepoListed } from "../../config/reach.ts";
import type { RunContext } from "../preset.ts";

/** Whether the run's requester need not be someone whom the team trusts, as in triage. Such a run keeps to its repository. */
export const isForAnyone = ({ run }: Pick<RunContext, "run">) => !atLeast(run.needs, "write");

/** The other repositories that the operator lists for this run's. */
export function alsoReadable(context: RunContext): string[] {
  if (isForAnyone(context)) return [];
  const { repo } = context.run.request.thread;
  const lists = Object.entries(context.config.alsoRead).filter(([pattern]) => isRepoListed([pattern], repo));
  return [...new Set(lists.flatMap(([, names]) => names))].filter((name) => !isRepoListed([name], repo));
}

/** The repository that a tool call names, or the run's own. Throws if the run may not read it now. */
export async function readableRepo(
  context: RunContext,
  lookup: Lookup,
  asked: string | undefined,
): Promise<Repo> {
  const { thread, sender } = context.run.request;
  const own = thread.repo;
  const isAsked = (name: string) => name.toLowerCase() === asked?.toLowerCase();
  if (!asked || isAsked(`${own.owner}/${own.name}`) || isAsked(own.name)) return own;

  const name = alsoReadable(context).find(isAsked);
  if (!name)
    throw new Error(`Refused: the operator has not listed ${asked} under alsoRead for this repository.`);
  const repo = await lookup.repository(own, name);
  // A bot's rights come from the operator's list of bots, and say nothing about another repository.
  const mayRead = async (other: Repo) =>
    own.private && sender.kind === "user" && atLeast(await context.channel.rights(other, sender), "read");
  if (repo && (!repo.private || (await mayRead(repo)))) return repo;
  // One answer for all three, so that it does not tell whether a private repository exists.
  throw new Error(
    `Refused: ${name} cannot be read here. The app and the requester must both have access, and a public repository's runs read nothing private.`,
  );
}
