import { commandsOf } from "../../queue/effects.ts";
import type { Request } from "../../queue/records/request.ts";
import { runIdOf } from "../../queue/records/run.ts";
import type { Store } from "../../queue/store.ts";
import { reply } from "../agents/answer.ts";
import {
  forget,
  listed,
  type Memory,
  memoryDoc,
  type Outcome,
  remember,
} from "../agents/reach/memory/notes.ts";
import type { Handler } from "./admission.ts";
import { say } from "./start-run.ts";

const HANDLED_KEPT = 100;

/** `remember:`, `forget:` and `memory`. */
export const admitMemory: Handler = async ({ request, rights, comment }, admission) => {
  const { store } = admission;
  if (comment?.command === "memory") {
    const { notes } = await store.get(memoryDoc, { repo: request.thread.repo });
    return say(
      request,
      listed(notes) || "There are no notes. `@switchboard remember: <text>` keeps one.",
      admission,
    );
  }
  if (comment?.command !== "remember" && comment?.command !== "forget") return false;
  if (request.sender.kind !== "user") return say(request, "Only people can change the notes.", admission);

  const change = comment.command === "remember" ? remember : forget;
  await changeMemory(store, request, (memory) =>
    change(memory, comment.text, { author: request.sender.login, rights }),
  );
  return true;
};

/** Changes the notes and says so in one step, once for a request. An outcome that says nothing is not posted. */
export async function changeMemory(
  store: Store,
  request: Request,
  change: (memory: Memory) => Outcome,
): Promise<void> {
  const { id, thread } = request;
  await store.update(memoryDoc, { repo: thread.repo }, (old) => {
    if (old.handled.includes(id)) return undefined;
    const { memory, says } = change(old);
    return {
      value: { ...memory, handled: [...old.handled, id].slice(-HANDLED_KEPT) },
      commands: commandsOf(runIdOf(request), thread, { posts: says ? [reply(request, says)] : [] }),
    };
  });
}
