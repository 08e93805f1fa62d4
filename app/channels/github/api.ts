import { setTimeout as sleep } from "node:timers/promises";
import { Octokit } from "@octokit/rest";
import type { Logger } from "pino";
import { z } from "zod";
import { type Clock, MINUTE, SECOND } from "../../../queue/clock.ts";
import { messageOf } from "../../../queue/errors.ts";
import type { Repo } from "../../../queue/records/thread.ts";
import { type Outcome, REQUEST_TIMEOUT_MS } from "../channel.ts";

const READ_TRIES = 4;

/** How we act on GitHub. */
export interface Credentials {
  /** The login that our posts carry. */
  login: string;
  token(repo: Repo): Promise<string>;
  /** GitHub turned the repository's token down. */
  forget(repo: Repo): void;
}

/** What the parts of the GitHub channel share. */
export interface GitHubAccess {
  api(repo: Repo): RepoApi;
  apiUrl: string;
  credentials: Credentials;
  clock: Clock;
  log: Logger;
}

/** A client that never retries by itself: whether a write may be repeated is the outbox's decision. */
export function createOctokit(baseUrl: string, log: Logger, options: object = {}): Octokit {
  const debug = (message: string) => log.debug(message);
  const timedFetch: typeof fetch = (url, init) =>
    fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  return new Octokit({
    baseUrl,
    userAgent: "switchboard",
    log: { debug() {}, info: debug, warn: debug, error: debug },
    request: { fetch: timedFetch },
    ...options,
  });
}

const Failure = z.object({
  status: z.number(),
  response: z.object({ headers: z.record(z.string(), z.coerce.string()) }),
});

/** GitHub's answer to a failed request, if there was one. */
export function failureOf(error: unknown): z.infer<typeof Failure> | undefined {
  return Failure.safeParse(error).data;
}

/** Whether a failed request is worth making again, and when. */
export function outcomeOf(error: unknown, now: number): Exclude<Outcome, { kind: "delivered" }> {
  const reason = messageOf(error);
  const failure = failureOf(error);
  if (!failure || failure.status >= 500 || [401, 408].includes(failure.status))
    return { kind: "later", reason };

  const { headers } = failure.response;
  if (headers["retry-after"])
    return { kind: "later", reason, waitMs: Number(headers["retry-after"]) * SECOND || MINUTE };
  if ([403, 429].includes(failure.status) && headers["x-ratelimit-remaining"] === "0") {
    return {
      kind: "later",
      reason,
      waitMs: Math.max(SECOND, Number(headers["x-ratelimit-reset"]) * SECOND - now) || MINUTE,
    };
  }
  // GitHub marks a secondary limit by its wording alone, as a 403 or a 422.
  const throttled = failure.status === 429 || /rate limit|submitted too quickly/i.test(reason);
  return throttled ? { kind: "later", reason, waitMs: MINUTE } : { kind: "refused", reason };
}

/** A read is safe to repeat, so a moment's trouble at GitHub goes unnoticed. Longer waits are the caller's to make. */
async function persist<Value>(read: () => Promise<Value>): Promise<Value> {
  for (let tries = 1; ; tries++) {
    try {
      return await read();
    } catch (error) {
      const outcome = outcomeOf(error, Date.now());
      const waitMs = outcome.kind === "later" ? (outcome.waitMs ?? 50 * 3 ** tries) : Infinity;
      if (tries >= READ_TRIES || waitMs > 2 * SECOND) throw error;
      await sleep(waitMs);
    }
  }
}

/** Resolves to undefined if GitHub answers with one of `statuses`. */
export async function unless<Value>(statuses: number[], request: Promise<Value>): Promise<Value | undefined> {
  try {
    return await request;
  } catch (error) {
    if (statuses.includes(failureOf(error)?.status ?? 0)) return undefined;
    throw error;
  }
}

/** The REST API, as one repository's token may use it. */
export class RepoApi {
  readonly octokit: Octokit;
  readonly login: string;
  /** The two parameters that every route of the repository takes. */
  readonly repo: { owner: string; repo: string };

  constructor(baseUrl: string, credentials: Credentials, repo: Repo, log: Logger) {
    this.octokit = createOctokit(baseUrl, log);
    this.login = credentials.login;
    this.repo = { owner: repo.owner, repo: repo.name };
    this.octokit.hook.wrap("request", async (request, options) => {
      const send = async () => {
        options.headers.authorization = `token ${await credentials.token(repo)}`;
        return request(options);
      };
      const signedIn = async () => {
        const response = await unless([401], send());
        if (response) return response;
        credentials.forget(repo);
        return send();
      };
      return options.method === "GET" ? persist(signedIn) : signedIn();
    });
  }
}
