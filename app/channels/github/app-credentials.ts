import { createAppAuth } from "@octokit/auth-app";
import type { Octokit } from "@octokit/rest";
import type { Logger } from "pino";
import { z } from "zod";
import type { Secrets } from "../../../proxy/secrets.ts";
import { type Clock, MINUTE } from "../../../queue/clock.ts";
import { messageOf, SetupError } from "../../../queue/errors.ts";
import type { Repo } from "../../../queue/records/thread.ts";
import { ExpiringCache } from "../expiring-cache.ts";
import { createOctokit, type Credentials, failureOf } from "./api.ts";

export interface AppSettings {
  apiUrl: string;
  appId: string;
  privateKey: string;
}

/** A token lasts an hour. We stop handing it out early enough for the longest git command to finish. */
const USE_TOKEN_MS = 45 * MINUTE;

/** The GitHub App, and the tokens that it mints, each good for one repository. */
export class AppCredentials implements Credentials {
  readonly slug: string;
  readonly login: string;
  /** Acts as the app itself. */
  readonly octokit: Octokit;
  readonly #tokens: ExpiringCache<string>;
  readonly #secrets: Secrets;
  readonly #clock: Clock;

  private constructor(octokit: Octokit, slug: string, secrets: Secrets, clock: Clock) {
    this.octokit = octokit;
    this.slug = slug;
    this.login = `${slug}[bot]`;
    this.#tokens = new ExpiringCache(clock, USE_TOKEN_MS);
    this.#secrets = secrets;
    this.#clock = clock;
  }

  static async open(
    settings: AppSettings,
    secrets: Secrets,
    clock: Clock,
    log: Logger,
  ): Promise<AppCredentials> {
    const { apiUrl, appId, privateKey } = settings;
    const octokit = createOctokit(apiUrl, log, { authStrategy: createAppAuth, auth: { appId, privateKey } });
    try {
      const { data } = await octokit.apps.getAuthenticated();
      return new AppCredentials(octokit, z.string().parse(data?.slug), secrets, clock);
    } catch (error) {
      const fix = [401, 404].includes(failureOf(error)?.status ?? 0)
        ? "APP_ID and the private key"
        : "GITHUB_API_URL";
      throw new SetupError(`Cannot sign in to ${apiUrl} as app ${appId}: ${messageOf(error)}. Check ${fix}.`);
    }
  }

  token(repo: Repo): Promise<string> {
    return this.#tokens.get(keyOf(repo), async () => {
      const { data } = await this.octokit.apps.createInstallationAccessToken({
        installation_id: repo.installationId,
        ...(repo.id ? { repository_ids: [repo.id] } : { repositories: [repo.name] }),
      });
      const masked = this.#secrets.add(data.token);
      this.#clock.after(61 * MINUTE, () => masked[Symbol.dispose]());
      return data.token;
    });
  }

  forget(repo: Repo): void {
    this.#tokens.forget(keyOf(repo));
  }
}

const keyOf = (repo: Repo) => `${repo.installationId}/${repo.id || repo.name}`;
