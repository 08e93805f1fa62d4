import { z } from "zod";
import { fact, type Ledger } from "../../../queue/ledger.ts";
import { Repo } from "../../../queue/records/thread.ts";

/** The other private repositories whose contents may be in a run's record. Its page is only for those who can read them. */
export const otherReposFact = fact("other-repos", z.array(Repo));

/** Call it before anything from them reaches the record. */
export async function noteOtherRepos(ledger: Ledger, repos: Repo[] = []): Promise<void> {
  const known = ledger.get(otherReposFact) ?? [];
  const all = new Map([...known, ...repos].map((repo) => [repo.id, repo]));
  if (all.size > known.length) await ledger.set(otherReposFact, [...all.values()]);
}
