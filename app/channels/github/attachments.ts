import { Readable } from "node:stream";
import { Parser } from "htmlparser2";
import getRawBody from "raw-body";
import { z } from "zod";
import type { Thread } from "../../../queue/records/thread.ts";
import { REQUEST_TIMEOUT_MS } from "../channel.ts";
import type { GitHubAccess } from "./api.ts";

const OLDER_HOST = "https://user-images.githubusercontent.com/";
const Rendered = z.array(z.object({ body_html: z.string().nullish() }));

/** Only what was uploaded to GitHub is fetched. Any other address in a comment could lead into the operator's network. */
export function isAttachment({ repo }: Thread, url: string): boolean {
  const href = URL.parse(url)?.href ?? "";
  const places = [
    `${new URL(repo.webUrl).origin}/user-attachments/`,
    `${repo.webUrl}/assets/`,
    `${repo.webUrl}/files/`,
    OLDER_HOST,
  ];
  return places.some((place) => href.startsWith(place));
}

/** Downloads with no token, so a link to another repository's private upload gives nothing. */
export async function download(
  access: GitHubAccess,
  thread: Thread,
  url: string,
  maxBytes: number,
): Promise<Buffer> {
  const get = (from: string) => fetch(from, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  let response = await get(url);
  const signed = !response.ok && (await signedAddress(access, thread, url));
  if (signed) response = await get(signed);
  if (!response.ok || !response.body) throw new Error(`GitHub answered ${response.status}.`);
  const body = Readable.fromWeb(response.body);
  return getRawBody(body, { limit: maxBytes }).finally(() => body.destroy());
}

/** GitHub signs the address of a private upload when it renders the comment that holds it. */
async function signedAddress(access: GitHubAccess, thread: Thread, url: string): Promise<string | undefined> {
  const id = /\/assets\/(?:\d+\/)?([\da-f-]{36})$/.exec(url)?.[1];
  if (!id) return undefined;
  const { octokit, repo } = access.api(thread.repo);
  const html = { ...repo, mediaType: { format: "html" } };
  const lists = await Promise.all([
    octokit.issues.get({ ...html, issue_number: thread.number }).then(({ data }) => [data]),
    octokit.paginate(octokit.issues.listComments, { ...html, issue_number: thread.number, per_page: 100 }),
    thread.kind === "pull"
      ? octokit.paginate(octokit.pulls.listReviewComments, {
          ...html,
          pull_number: thread.number,
          per_page: 100,
        })
      : [],
  ]);
  const sources: string[] = [];
  const parser = new Parser({
    onopentag(tag, { src }) {
      if (tag === "img" && src) sources.push(src);
    },
  });
  for (const { body_html } of Rendered.parse(lists.flat())) parser.write(body_html ?? "");
  const hosts = [new URL(thread.repo.webUrl).host, "private-user-images.githubusercontent.com"];
  return sources.find((src) => src.includes(id) && src !== url && hosts.includes(URL.parse(src)?.host ?? ""));
}
