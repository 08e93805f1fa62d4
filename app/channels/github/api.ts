import { Octokit } from "@octokit/rest";
import type { Logger } from "pino";
import { z } from "zod";
import type { Clock } from "../../../queue/clock.ts";
import type { Repo } from "../../../queue/records/thread.ts";
import { REQUEST_TIMEOUT_MS } from "../channel.ts";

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
      const response = await unless([401], send());
      if (response) return response;
      credentials.forget(repo);
      return send();
    });
  }
}
