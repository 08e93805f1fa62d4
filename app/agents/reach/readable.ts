import { readRun } from "../../../queue/ledger.ts";
import { atLeast, type Person, type Repo } from "../../../queue/records/thread.ts";
import type { Lookup } from "../../channels/lookup.ts";
import { isRepoListed } from "../../config/reach.ts";
import { isConducted } from "../conductor/child.ts";
import type { RunContext } from "../preset.ts";
import { followUpsFact } from "./follow-ups.ts";
import { noteOtherRepos } from "./other-repos.ts";

export const KEEPS_TO_ITSELF =
  "Nobody on the team asked for this run, and it reads an outsider's work, so it keeps to its repository.";

/** Whether someone outside the team can have started the run: triage, or an automatic review of their code. */
export function isForAnyone({ run }: Pick<RunContext, "run">): boolean {
  const { trigger } = run.request;
  if (atLeast(run.needs, "write")) return false;
  return trigger.kind !== "push" || trigger.pull.head.inFork || !atLeast(run.rights, "write");
}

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
  const own = context.run.request.thread.repo;
  const isAsked = (name: string) => name.toLowerCase() === asked?.toLowerCase();
  if (!asked || isAsked(`${own.owner}/${own.name}`) || isAsked(own.name)) return own;

  if (isForAnyone(context)) throw new Error(`Refused: ${KEEPS_TO_ITSELF}`);
  const name = alsoReadable(context).find(isAsked);
  if (!name)
    throw new Error(`Refused: the operator has not listed ${asked} under alsoRead for this repository.`);
  const repo = await lookup.repository(own, name);
  if (repo && !repo.private) return repo;
  if (repo && own.private && (await allMayRead(context, repo))) {
    await noteOtherRepos(context.ledger, [repo]);
    return repo;
  }
  // One answer for all three, so that it does not tell whether a private repository exists.
  throw new Error(
    `Refused: ${name} cannot be read here. The app and everyone who has directed this run must have access, and a public repository's runs read nothing private.`,
  );
}

/** The requester, and whoever has sent a follow-up to the run or to its conductor. */
async function allMayRead({ run, ledger, redis, channel }: RunContext, repo: Repo): Promise<boolean> {
  const top = run.parent && isConducted(run) ? await readRun(redis, run.parent) : ledger;
  const people = [
    run.request.sender,
    ...Object.values(top?.get(followUpsFact) ?? {}).map(({ sender }) => sender),
  ];
  // A bot's rights come from the operator's list of bots, and say nothing about another repository.
  const mayRead = async (person: Person) =>
    person.kind === "user" && atLeast(await channel.rights(repo, person), "read");
  return (await Promise.all(people.map(mayRead))).every(Boolean);
}
