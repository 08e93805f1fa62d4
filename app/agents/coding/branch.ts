import { z } from "zod";
import type { Mirror } from "../../../harness/workspace/mirror.ts";
import { Outgoing, remoteTip } from "../../../harness/workspace/outgoing.ts";
import type { Workspace } from "../../../harness/workspace/workspace.ts";
import { fact } from "../../../queue/ledger.ts";
import { atLeast } from "../../../queue/records/thread.ts";
import { currentPull } from "../checkouts.ts";
import type { RunContext } from "../preset.ts";
import { Authorship } from "./authorship.ts";
import { inspect, Refused } from "./inspect.ts";
import { obstacleIn, ownBranch, type Plan, queueObstacle } from "./plan.ts";

const MOST_TRIES = 3;

/** `local` is the workspace's commit that `head` was made from. `aside` says why `branch` is not the target. */
const Published = z.object({
  branch: z.string(),
  head: z.string(),
  local: z.string(),
  aside: z.string().optional(),
});
export type Published = z.infer<typeof Published>;
export const publishedFact = fact("published", Published);
/** The last push that reached the target, and the commit that the target had before the run's first. */
export const deliveredFact = fact("delivered", z.object({ head: z.string(), before: z.string() }));

export const FORK =
  "This pull request comes from a fork, whose code must not be pushed into this repository, where CI would run it with secrets.";

/** The only way that a run's commits reach the repository. Each step is safe to repeat. */
export class Branch {
  readonly #context: RunContext;
  readonly #workspace: Workspace;
  readonly #plan: Promise<Plan>;
  #line: Promise<unknown> = Promise.resolve();

  constructor(context: RunContext, workspace: Workspace, plan: Promise<Plan>) {
    this.#context = context;
    this.#workspace = workspace;
    this.#plan = plan;
  }

  /** The commits that the remote is known to have. */
  async known(): Promise<string[]> {
    const { anchor, commit, tip, base } = await this.#plan;
    const last = this.#context.ledger.get(publishedFact);
    return [...new Set([anchor, commit, tip ?? anchor, base, last?.head ?? anchor])];
  }

  /** Takes `head` out of the box, and verifies it. There is no bundle if the remote has it already. */
  async receive(
    head: string,
    signal: AbortSignal,
  ): Promise<{ outgoing: Outgoing; bundle: Buffer | undefined }> {
    const [known, mirror] = await Promise.all([this.known(), this.#context.mirror()]);
    await mirror.ensure(known, signal);
    const isNew =
      (await this.#workspace.shell(`git rev-list -n 1 "$@"`, [head, "--not", ...known], signal)).length > 0;
    const bundle = isNew ? await this.#workspace.bundle(known, head, signal) : undefined;
    return { outgoing: await Outgoing.receive(mirror, bundle, head, signal), bundle };
  }

  /** Pushes the workspace's HEAD, or returns nothing if it holds no work. `aside` is a reason to keep it off the target. */
  publish(signal: AbortSignal, aside?: string): Promise<Published | undefined> {
    const published = this.#line.then(() => this.#publish(signal, aside));
    this.#line = published.catch(() => {});
    return published;
  }

  async #publish(signal: AbortSignal, reason: string | undefined): Promise<Published | undefined> {
    const context = this.#context;
    const { run, ledger, channel } = context;
    const [plan, local, mirror] = await Promise.all([
      this.#plan,
      this.#workspace.head(signal),
      context.mirror(),
    ]);
    const last = ledger.get(publishedFact);
    if (last && [last.head, last.local].includes(local)) return last;
    // An issue's branch may hold unfinished work that still lacks its pull request.
    const isOnlyStart = local === plan.anchor || local === plan.tip;
    if (!last && isOnlyStart && (run.request.thread.kind === "pull" || !plan.tip)) return undefined;

    const pull = await currentPull(context);
    if (pull?.head.inFork) throw new Refused(FORK);
    const known = await this.known();
    await using outgoing = (await this.receive(local, signal)).outgoing;
    const floor = last?.head ?? plan.commit;
    if (!(await outgoing.contains(local, floor)) && !(last && (await outgoing.contains(local, last.local)))) {
      throw new Refused(
        `HEAD no longer contains ${floor}, which is already pushed. Add commits on top of it: merge, do not rebase or amend.`,
      );
    }
    await inspect(outgoing, local, known, plan, context);
    if (!atLeast(await channel.rights(run.request.thread.repo, run.request.sender), "write")) {
      throw new Refused("The requester no longer has write access.");
    }

    const delivery = {
      outgoing,
      mirror,
      known,
      signal,
      head: await new Authorship(context, outgoing).remake(local, known),
    };
    const own = ownBranch(run);
    const obstacle =
      reason ?? (pull && (obstacleIn(pull, run) ?? (await queueObstacle(mirror, run, signal))));
    const first =
      obstacle && plan.target !== own ? { failure: obstacle } : await this.#land(delivery, plan.target, plan);
    const landed = "failure" in first && plan.target !== own ? await this.#land(delivery, own, plan) : first;
    if ("failure" in landed) throw new Error(`Nothing was pushed to ${own}: ${landed.failure}.`);

    const { head } = landed;
    const published =
      "failure" in first
        ? { branch: own, head, local, aside: first.failure }
        : { branch: plan.target, head, local };
    if (!published.aside)
      await ledger.set(deliveredFact, { head, before: ledger.get(deliveredFact)?.before ?? landed.before });
    await ledger.set(publishedFact, published);
    // From here the model works on what was really pushed. If HEAD has moved meanwhile, the next push merges instead.
    await this.#workspace.shell(
      `[ "$(git rev-parse HEAD)" != "$1" ] || git reset --quiet --keep "$2" || :`,
      [local, head],
      signal,
    );
    this.#workspace.pushed(head);
    return published;
  }

  /** Gets the commits onto a branch, merging what others have added, and never forcing. */
  async #land(
    delivery: Delivery,
    branch: string,
    plan: Plan,
  ): Promise<{ head: string; before: string } | { failure: string }> {
    const { outgoing, mirror, signal } = delivery;
    const { ledger } = this.#context;
    const authorship = new Authorship(this.#context, outgoing);
    const isTarget = branch === plan.target;
    const floor = (isTarget && ledger.get(deliveredFact)?.head) || plan.anchor;
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const tip = await remoteTip(mirror, branch, signal);
      if (!tip && isTarget && plan.tip) return { failure: "its branch has been deleted" };
      let { head } = delivery;
      if (tip) {
        await mirror.ensure([tip], signal);
        if (!(await outgoing.contains(tip, floor))) return { failure: "someone has rewritten its branch" };
        if (await outgoing.contains(tip, head)) return { head: tip, before: floor };
        if (!(await outgoing.contains(head, tip))) {
          const [tree, theirs] = await Promise.all([outgoing.mergedTree(tip, head), outgoing.read(tip)]);
          if (!tree) return { failure: "someone has pushed changes that conflict with these" };
          // An earlier try landed, as signed commits with other ids.
          if (tree === theirs.tree) return { head: tip, before: floor };
          head = await authorship.write({
            tree,
            parents: [tip, head],
            date: theirs.date,
            message: "Merge what was pushed meanwhile",
          });
        }
      }
      head = await authorship.signed(head, [...delivery.known, tip ?? floor], mirror, signal);
      await ledger.lease.renew();
      const pushed = await outgoing.push(head, `refs/heads/${branch}`, tip);
      if (typeof pushed === "object") return { failure: `GitHub refused the push: ${pushed.refused}` };
      if (pushed === "pushed" && (await confirm(delivery, branch, head)))
        return { head, before: tip ?? floor };
    }
    return { failure: "its branch kept moving" };
  }
}

interface Delivery {
  outgoing: Outgoing;
  mirror: Mirror;
  head: string;
  known: string[];
  signal: AbortSignal;
}

/** Asks the remote, and in passing brings the commits into the mirror, where the workspace can see them. */
async function confirm(
  { outgoing, mirror, signal }: Delivery,
  branch: string,
  head: string,
): Promise<boolean> {
  const [tip] = await mirror.fetch([`refs/heads/${branch}`], signal);
  return outgoing.contains(tip, head);
}
