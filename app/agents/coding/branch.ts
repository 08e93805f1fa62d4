import picomatch from "picomatch";
import { z } from "zod";
import { Outgoing } from "../../../harness/workspace/outgoing.ts";
import type { Workspace } from "../../../harness/workspace/workspace.ts";
import { fact } from "../../../queue/ledger.ts";
import type { Run } from "../../../queue/records/run.ts";
import { atLeast } from "../../../queue/records/thread.ts";
import type { Start } from "../checkouts.ts";
import type { RunContext } from "../preset.ts";

/** Workflows run with the repository's secrets, and our own file steers later runs. */
const isProtected = picomatch([".github/workflows/**", ".github/switchboard.yml"], {
  dot: true,
  nocase: true,
});

const Published = z.object({ branch: z.string(), head: z.string() });
export type Published = z.infer<typeof Published>;
export const publishedFact = fact("published", Published);

/** The one branch that a run may create. */
export function ownBranch({ id, request }: Run): string {
  return `switchboard/${request.thread.number}-${id.slice(0, 8)}`;
}

/** The only way that a run's commits reach the repository. */
export class Branch {
  readonly #context: RunContext;
  readonly #workspace: Workspace;
  readonly #start: Promise<Start>;
  readonly #bound: string;

  /** `bound` is the pull request's branch, or the run's own. */
  constructor(context: RunContext, workspace: Workspace, start: Promise<Start>, bound: string) {
    this.#context = context;
    this.#workspace = workspace;
    this.#start = start;
    this.#bound = bound;
  }

  /** Pushes the workspace's HEAD. Returns nothing if there is no commit to push. `aside` keeps it off the bound branch. */
  async publish(signal: AbortSignal, { aside = false } = {}): Promise<Published | undefined> {
    const { run, ledger, channel } = this.#context;
    const start = await this.#start;
    const last = ledger.get(publishedFact);
    const head = await this.#workspace.head(signal);
    if (head === (last?.head ?? start.commit)) return last;

    const bundle = await this.#workspace.bundle(start.commit, head, signal);
    await using outgoing = await Outgoing.receive(await this.#context.mirror(), bundle, head, signal);
    const forbidden = (await outgoing.touchedPaths([start.commit, start.base], signal)).filter((path) =>
      isProtected(path),
    );
    if (forbidden.length > 0) {
      throw new Error(`These paths are protected: ${forbidden.join(", ")}. Take them out of your commits.`);
    }
    if (!atLeast(await channel.rights(run.request.thread.repo, run.request.sender), "write")) {
      throw new Error("The requester no longer has write access.");
    }

    // If someone else has moved the bound branch, the work goes beside it.
    const own = ownBranch(run);
    for (const branch of new Set([aside ? own : (last?.branch ?? this.#bound), own])) {
      const expected = last?.branch === branch ? last.head : branch === own ? undefined : start.commit;
      await ledger.lease.renew();
      if (await outgoing.push(branch, expected, signal)) {
        await ledger.set(publishedFact, { branch, head });
        return { branch, head };
      }
    }
    throw new Error(`Someone else has pushed to ${own}, so it was left as it is.`);
  }
}
