import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { BoxHost } from "../../harness/sandbox/box.ts";
import type { Git } from "../../harness/workspace/git.ts";
import type { Admission } from "../admission/admit.ts";

/** What a worker process has, and every run in it shares. */
export interface Services extends Admission {
  redis: Redis;
  boxes: BoxHost;
  /** Its `dir` is the parent of the mirrors. */
  git: Git;
  leaseMs: number;
  log: Logger;
}
