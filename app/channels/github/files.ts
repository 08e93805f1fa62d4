import { z } from "zod";
import { MINUTE } from "../../../queue/clock.ts";
import type { Repo } from "../../../queue/records/thread.ts";
import { ExpiringCache } from "../expiring-cache.ts";
import { type GitHubAccess, unless } from "./api.ts";

const File = z.object({ encoding: z.literal("base64"), content: z.string() });

/** Small files, read without a checkout. */
export class Files {
  readonly #access: GitHubAccess;
  readonly #owners: ExpiringCache<Buffer | undefined>;

  constructor(access: GitHubAccess) {
    this.#access = access;
    this.#owners = new ExpiringCache(access.clock, 5 * MINUTE);
  }

  /** From the default branch, unless `ref` is given. Undefined for a directory or a file over 1 MB, too. */
  async read(repo: Repo, path: string, ref?: string): Promise<Buffer | undefined> {
    const api = this.#access.api(repo);
    const response = await unless([404], api.octokit.repos.getContent({ ...api.repo, path, ref }));
    const file = File.safeParse(response?.data).data;
    return file && Buffer.from(file.content, "base64");
  }

  async list(repo: Repo, path: string): Promise<string[]> {
    const api = this.#access.api(repo);
    const response = await unless([404], api.octokit.repos.getContent({ ...api.repo, path }));
    return Array.isArray(response?.data) ? response.data.map(({ name }) => name) : [];
  }

  /** From the owner's `.github` repository, if the app is installed there. Most have none, so the answer is cached. */
  readOwners(repo: Repo, path: string): Promise<Buffer | undefined> {
    const shared = { ...repo, id: 0, name: ".github" };
    return this.#owners.get(`${repo.installationId}/${path}`, () =>
      unless([404, 422], this.read(shared, path)),
    );
  }
}
