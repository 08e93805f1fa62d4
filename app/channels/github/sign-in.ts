import type { Logger } from "pino";
import { z } from "zod";
import type { Person } from "../../../queue/records/thread.ts";
import { createOctokit } from "./api.ts";
import { Account } from "./payloads.ts";
import { webUrlOf } from "./urls.ts";

export interface OAuthClient {
  apiUrl: string;
  id: string;
  secret: string;
}

/** GitHub answers 200 to a bad code, too. */
const Exchange = z.object({ access_token: z.string().optional(), error_description: z.string().optional() });

export function authorizeUrl({ apiUrl, id }: OAuthClient, state: string): string {
  return `${webUrlOf(apiUrl)}/login/oauth/authorize?${new URLSearchParams({ client_id: id, state }).toString()}`;
}

/** Who a sign-in code belongs to, and where they can push. It spends their rate limit, not ours. */
export async function identify(
  client: OAuthClient,
  code: string,
  log: Logger,
): Promise<{ person: Person; repoIds: number[] }> {
  const { data } = await createOctokit(webUrlOf(client.apiUrl), log).request(
    "POST /login/oauth/access_token",
    {
      headers: { accept: "application/json" },
      client_id: client.id,
      client_secret: client.secret,
      code,
    },
  );
  const { access_token, error_description } = Exchange.parse(data);
  if (!access_token) throw new Error(error_description);

  const octokit = createOctokit(client.apiUrl, log, { auth: access_token });
  const [user, installations] = await Promise.all([
    octokit.users.getAuthenticated(),
    octokit.paginate(octokit.apps.listInstallationsForAuthenticatedUser, { per_page: 100 }),
  ]);
  const repos = await Promise.all(
    installations.map(({ id }) =>
      octokit.paginate(octokit.apps.listInstallationReposForAuthenticatedUser, {
        installation_id: id,
        per_page: 100,
      }),
    ),
  );
  const repoIds = repos.flat().flatMap(({ id, permissions }) => (permissions?.push ? [Number(id)] : []));
  return { person: Account.parse(user.data), repoIds };
}
