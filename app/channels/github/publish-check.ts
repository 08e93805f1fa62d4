import type { CheckResult } from "../../../queue/records/pull-posts.ts";
import { clip } from "../markdown/write.ts";
import { CHECK_NAME } from "../pull-requests.ts";
import { type Landed, type Of, PAGE, type Publication } from "./publication.ts";

const SHARED = "Another pull request has this commit";

export async function publishCheck(
  publication: Publication,
  content: Of<"check-started" | "check-ended">,
): Promise<Landed> {
  const { api, post, attempt } = publication;
  const { octokit, repo } = api;
  const name = (content.kind === "check-ended" && content.name) || CHECK_NAME;
  // The number is for the re-run button, whose event names no pull request if it is from a fork.
  const external_id = `${post.thread.number}/${post.name}`;
  const passes =
    content.kind === "check-ended" && content.result.conclusion === "success" && name === CHECK_NAME;
  const query = { ...repo, ...PAGE, ref: content.head, check_name: name, filter: "all" } as const;
  const existing = attempt.isRetry || passes ? await octokit.paginate(octokit.checks.listForRef, query) : [];
  const started =
    (await attempt.receipt("check-started", post.content.key)) ??
    existing.find((run) => run.external_id === external_id);

  const fresh = {
    ...repo,
    name,
    head_sha: content.head,
    external_id,
    details_url: `${post.thread.repo.webUrl}/pull/${post.thread.number}`,
  };
  if (content.kind === "check-started") {
    await attempt.confirm();
    return started ?? (await octokit.checks.create({ ...fresh, status: "in_progress" })).data;
  }
  const { conclusion, title, summary } =
    (passes && (await heldBack(publication, content.head, existing))) || content.result;
  // This limit counts bytes, and a UTF-16 unit takes up to three.
  const ended = {
    ...(content.url && { details_url: content.url }),
    status: "completed",
    conclusion,
    output: { title, summary: clip(summary, 65_535 / 3) },
  } as const;
  await attempt.confirm();
  const { data } = await (started
    ? octokit.checks.update({ ...repo, check_run_id: Number(started.id), ...ended })
    : octokit.checks.create({ ...fresh, ...ended }));
  return data;
}

interface Existing {
  id: number | bigint;
  external_id: string | null;
  conclusion: string | null;
  output: { title: string | null };
}

/** A check belongs to a commit, so a pass on a small or exempt pull request would pass every other with that head. */
async function heldBack(
  { api, post }: Publication,
  head: string,
  existing: Existing[],
): Promise<CheckResult | undefined> {
  const newest = new Map(
    existing
      .toSorted((a, b) => Number(a.id) - Number(b.id))
      .map((run) => [Number.parseInt(run.external_id ?? ""), run]),
  );
  for (const [number, { conclusion, output }] of newest) {
    if (!number || number === post.thread.number || conclusion === "success" || output.title === SHARED)
      continue;
    const { data } = await api.octokit.pulls.get({ ...api.repo, pull_number: number });
    if (data.state !== "open" || data.head.sha !== head) continue;
    const summary = `This pull request passes, but #${number} has the same head and has not. GitHub shows one check for both. Get that one to pass, or close it and re-run this check.`;
    return { conclusion: "action_required", title: SHARED, summary };
  }
  return undefined;
}
