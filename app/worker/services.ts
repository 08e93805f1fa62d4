import type { BoxHost } from "../../harness/sandbox/box.ts";
import type { Git } from "../../harness/workspace/git.ts";
import type { Post } from "../../queue/records/post.ts";
import type { Signals } from "../../queue/signals.ts";
import type { Admission } from "../admission/admission.ts";
import type { RunContext } from "../agents/preset.ts";
import type { Attempt, Outcome } from "../channels/channel.ts";
import type { Fleet } from "./fleet.ts";

/** What a worker process has, and every run in it shares. */
export interface Services extends Admission, Pick<RunContext, "env" | "network"> {
  signals: Signals;
  boxes: BoxHost;
  fleet: Fleet;
  /** Its `dir` is the parent of the mirrors. */
  git: Git;
  /** Shared by the workers that share a data directory. */
  host: string;
  leaseMs: number;
  publishToSlack?: (post: Post, attempt: Attempt) => Promise<Outcome>;
}
