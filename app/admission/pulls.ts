import { atLeast, threadKey } from "../../queue/records/thread.ts";
import type { Handler } from "./admission.ts";
import { startOrSay, startRun } from "./start-run.ts";

export const admitPulls: Handler = async (ask, admission) => {
  const { request, rights, comment } = ask;
  const choices = { preset: "review" };
  if (comment?.command === "review" || comment?.command === "review full")
    return startOrSay(ask, { choices }, admission);
  if (request.trigger.kind !== "push" || request.trigger.label || request.trigger.pull.draft) return false;
  // In a lane of its own, so that a push is reviewed even while another run works in the thread.
  const lane = `${threadKey(request.thread)}-review`;
  if (atLeast(rights, "write")) await startRun(ask, { choices, lane, automatic: true }, admission);
  return true;
};
