// How people, and CI, reach a ship.
import { setAlarm } from "../../queue/alarms.ts";
import { MINUTE } from "../../queue/clock.ts";
import type { Request } from "../../queue/records/request.ts";
import { type Repo, threadKey } from "../../queue/records/thread.ts";
import { commandsOf } from "../../queue/effects.ts";
import type { Admission, Ask } from "../admission/admission.ts";
import { say } from "../admission/start-run.ts";
import { threadSettings } from "../admission/thread-settings.ts";
import { FORK } from "../agents/coding/branch.ts";
import { reviewLane } from "../agents/review/state.ts";
import type { PullRequests } from "../channels/pull-requests.ts";
import { RepoConfig } from "../config/repository.ts";
import { advance, apply, readShip, roundRunId } from "./advance.ts";
import { begin } from "./next.ts";
import { commandsFor, renderStatus } from "./posts.ts";
import { type Ship, shipDoc, shipIdOf, shipPointer, wake } from "./state.ts";

const MOST_MINUTES = 1440;
const RETRY_MS = 10 * MINUTE;

/** The ship that is under way in a thread, or that waits for a commit's checks. */
async function shipAt(repo: Repo, number: number | string, admission: Admission): Promise<Ship | undefined> {
  const { id } = await admission.store.get(shipPointer, { repo, number });
  const ship = id ? await readShip(repo, id, admission) : undefined;
  return ship?.phase.kind === "ended" ? undefined : ship;
}

export async function startShip(ask: Ask, pulls: PullRequests, admission: Admission): Promise<true> {
  const { store, config, clock } = admission;
  const { request, repoConfig, repoConfigFault, comment } = ask;
  const { thread, trigger } = request;
  const id = shipIdOf(request);
  if (config.shipDollars === 0) return say(request, "`ship` is switched off here.", admission);
  if (repoConfigFault) return say(request, repoConfigFault, admission);
  if (request.at < (await store.get(threadSettings, thread)).stoppedAt)
    return say(request, "This was stopped before it began.", admission);
  const other = await shipAt(thread.repo, thread.number, admission);
  if (other && other.id !== id)
    return say(request, "A ship is under way here already. `@switchboard stop` ends it.", admission);
  if (thread.kind === "pull" && (await pulls.details(thread)).head.inFork)
    return say(request, `${FORK} Ship cannot work on it.`, admission);

  const { model, effort, minutes = MOST_MINUTES, dollars = Infinity } = comment?.choices ?? {};
  const task = comment?.text ?? "";
  const now = clock.now();
  const limits = {
    deadline: now + Math.min(minutes, MOST_MINUTES) * MINUTE,
    dollars: Math.min(dollars, repoConfig.ship.dollars ?? Infinity, config.shipDollars),
    reviews: repoConfig.ship.rounds,
    ciMs: repoConfig.ship.ciMinutes * MINUTE,
  };
  const pull = thread.kind === "pull" ? thread.number : undefined;
  const ship = begin(
    { id, request, task, choices: { model, effort }, limits, spent: 0, pull, declined: {}, rounds: [] },
    pull && !task ? "review" : "code",
    now,
  );
  const seen = commandsOf(id, thread, {
    posts: trigger.kind === "mention" ? [{ kind: "reaction", origin: trigger.origin }] : [],
  });
  await store.update(shipDoc, { repo: thread.repo, number: id }, (old) =>
    old.ship
      ? undefined
      : { value: { ship }, commands: [...seen, ...commandsFor(ship, repoConfig, admission)] },
  );
  await advance(id, ask, pulls, admission);
  return true;
}

/** False if the thread may have other runs to stop. */
export async function stopShip(
  { request }: Ask,
  how: "write-up" | "now",
  admission: Admission,
): Promise<boolean> {
  const { runs, store } = admission;
  const { thread, sender } = request;
  const found = await shipAt(thread.repo, thread.number, admission);
  if (!found) return false;
  const { ship = found } = await store.update(
    shipDoc,
    { repo: thread.repo, number: found.id },
    (old) => old.ship && { value: { ship: { ...old.ship, stoppedBy: sender.login } } },
  );
  await runs.stop(roundRunId(ship), { how, by: sender.login });
  await nudge(ship, request, admission);

  const lanes = await Promise.all([threadKey(thread), reviewLane(thread)].map((lane) => runs.inLane(lane)));
  return lanes.flat().every(({ run }) => run.parent === ship.id);
}

/** Admission has failed for good, and nothing else may wake the ship. It is tried again later, until its deadline. */
export async function retryShip(
  request: Request,
  id: string,
  reason: string,
  admission: Admission,
): Promise<void> {
  const ship = await readShip(request.thread.repo, id, admission);
  const at = admission.clock.now() + RETRY_MS;
  if (!ship || ship.phase.kind === "ended") return;
  if (at < ship.limits.deadline && !ship.stoppedBy)
    await setAlarm(admission.redis, wake(id, ship.request, String(at)), at);
  else
    await apply(
      ship,
      { kind: "halted", why: `It could not go on. ${reason}` },
      RepoConfig.parse({}),
      admission,
    );
}

export async function tellStatus({ request }: Ask, admission: Admission): Promise<boolean> {
  const ship = await shipAt(request.thread.repo, request.thread.number, admission);
  return ship ? say(request, renderStatus(ship), admission) : false;
}

export async function onCi(request: Request, commit: string, admission: Admission): Promise<void> {
  const ship = await shipAt(request.thread.repo, commit, admission);
  if (ship) await nudge(ship, request, admission);
}

function nudge(ship: Ship, cause: Request, { runs }: Admission): Promise<void> {
  const request = wake(ship.id, ship.request, cause.id);
  return runs.answer(request, [{ kind: "request", request }]);
}
