import { commandsOf } from "../../../../queue/effects.ts";
import type { Request } from "../../../../queue/records/request.ts";
import { runIdOf } from "../../../../queue/records/run.ts";
import type { Store } from "../../../../queue/store.ts";
import { reply } from "../../answer.ts";
import { type Memory, memoryDoc, type Outcome } from "./notes.ts";

const HANDLED_KEPT = 100;

/** Changes the notes and says so in one step, once for a request. An outcome that says nothing is not posted. */
export async function changeMemory(
  store: Store,
  request: Request,
  change: (memory: Memory) => Outcome,
): Promise<void> {
  const { id, thread, trigger } = request;
  const where = trigger.kind === "correction" && { replyTo: trigger.rootId };
  await store.update(memoryDoc, { repo: thread.repo }, (old) => {
    if (old.handled.includes(id)) return undefined;
    const { memory, says } = change(old);
    return {
      value: { ...memory, handled: [...old.handled, id].slice(-HANDLED_KEPT) },
      commands: commandsOf(runIdOf(request), thread, {
        posts: says ? [{ ...reply(request, says), ...where }] : [],
      }),
    };
  });
}
