import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { Secrets } from "../../proxy/secrets.ts";
import type { Clock } from "../../queue/clock.ts";
import type { Request } from "../../queue/records/request.ts";
import type { Choices } from "../../queue/records/run.ts";
import type { Rights } from "../../queue/records/thread.ts";
import type { Runs } from "../../queue/runs.ts";
import type { Store } from "../../queue/store.ts";
import type { Observer } from "../agents/observer.ts";
import type { Channel } from "../channels/channel.ts";
import type { Models } from "../config/models.ts";
import type { OperatorConfig } from "../config/operator.ts";
import type { RepoConfig } from "../config/repository.ts";
import type { Command } from "./parse-comment.ts";

export interface Admission {
  redis: Redis;
  runs: Runs;
  store: Store;
  channel: Channel;
  config: OperatorConfig;
  models: Models;
  observers: Observer[];
  /** The address of a run's page, if there is one. */
  runUrl(this: void, id: string): string | undefined;
  secrets: Secrets;
  clock: Clock;
  log: Logger;
}

/** A request, with what admission has found out about it. */
export interface Ask {
  request: Request;
  rights: Rights;
  repoConfig: RepoConfig;
  /** Why the repository's file cannot be used. No run starts while this is set, and `repoConfig` is the defaults. */
  repoConfigFault?: string;
  /** Set for a mention, whose sender is then known to have write access. For other triggers, check `rights`. */
  comment?: { command?: Command; text: string; choices: Choices };
}

/** Deals with a request and says so, or leaves it to the next. It may see the same one more than once. */
export type Handler = (ask: Ask, admission: Admission) => Promise<boolean>;
