import { z } from "zod";
import { SECOND } from "../queue/clock.ts";
import type { ToolCall } from "./box/protocol.ts";

/** All that a call is judged on. */
export interface Standing {
  /** The preset's tools. */
  tools: string[];
  /** Those of them that hand in the result. */
  finishers: string[];
  /** The requester still has the rights that the run needs. */
  hasRights: boolean;
  isEnding: boolean;
  msLeft: number;
}

const Bash = z.object({ command: z.string(), timeout: z.number().nullish() });
const bashIn = ({ name, args }: ToolCall) => (name === "bash" ? Bash.safeParse(args).data : undefined);
/** Only to save the model a turn: the box has no way to push, whatever it runs. */
const GIT_PUSH = /(?:^|[;&|(]|\bthen\b) {0,9}git(?: +-[cC] +\S+){0,5} +push\b/m;

/** In order. Each rule gives its reason for refusing, if it has one. */
const POLICY: ((call: ToolCall, standing: Standing) => string | false | undefined)[] = [
  ({ name }, { tools }) => !tools.includes(name) && "This run has no such tool.",
  (_, { hasRights }) => !hasRights && "The requester no longer has write access.",
  ({ name }, { isEnding, finishers }) => isEnding && !finishers.includes(name) && "The run is ending.",
  (call, { tools }) =>
    GIT_PUSH.test(bashIn(call)?.command ?? "") &&
    (tools.includes("publish_branch")
      ? "The shell cannot push. Commit, and call publish_branch."
      : "This run cannot push."),
  (call, { msLeft }) =>
    (bashIn(call)?.timeout ?? 0) * SECOND > msLeft &&
    `That timeout is longer than the ${Math.floor(msLeft / SECOND)} seconds that are left.`,
];

/** Why a call may not run, or nothing if it may. */
export function judge(call: ToolCall, standing: Standing): string | undefined {
  return (
    POLICY.values()
      .map((rule) => rule(call, standing))
      .find(Boolean) || undefined
  );
}
