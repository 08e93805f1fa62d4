import { z } from "zod";
import type { Origin, Request, Trigger } from "../../../queue/records/request.ts";
import type { Person, Thread } from "../../../queue/records/thread.ts";
import { findMention } from "../markdown/find-mention.ts";
import { Account, Comment, Issue, PullRequest, Repository, Review, ReviewComment } from "./payloads.ts";

export interface Identity {
  /** The login that our posts carry. */
  login: string;
  /** The names that we answer to. */
  handles: string[];
  allowBots: string[];
}

export interface GitHubEvent {
  /** The delivery's id, which a redelivery keeps. */
  id: string;
  name: string;
  payload: unknown;
}

/** What an event says, before we know whether it is for us. */
interface Happening {
  subject: z.infer<typeof Issue>;
  kind: Thread["kind"];
  said?: { origin: Origin; text: string; author: Person; createdAt: number };
  pushed?: string;
}

const description = ({ body, user, updated_at }: z.infer<typeof Issue>) =>
  ({ origin: { kind: "description" }, text: body, author: user, createdAt: updated_at }) as const;
const onPull = z.object({ pull_request: PullRequest });
const push = ({ pull_request }: z.infer<typeof onPull>): Happening => ({
  subject: pull_request,
  kind: "pull",
  pushed: pull_request.draft || pull_request.state !== "open" ? undefined : pull_request.head.sha,
});

/** Every event that we act on. */
const readers: Record<string, z.ZodType<Happening> | undefined> = {
  "issues.opened": z
    .object({ issue: Issue })
    .transform(({ issue }): Happening => ({ subject: issue, kind: "issue", said: description(issue) })),
  "issue_comment.created": z
    .object({ issue: Issue, comment: Comment })
    .transform(({ issue, comment }): Happening => ({
      subject: issue,
      kind: issue.pull_request ? "pull" : "issue",
      said: comment,
    })),
  "pull_request.opened": onPull.transform((event) => ({
    ...push(event),
    said: description(event.pull_request),
  })),
  "pull_request.synchronize": onPull.transform(push),
  "pull_request.reopened": onPull.transform(push),
  "pull_request.ready_for_review": onPull.transform(push),
  "pull_request_review.submitted": onPull
    .extend({ review: Review })
    .transform(({ pull_request, review }): Happening => ({
      subject: pull_request,
      kind: "pull",
      said: review,
    })),
  "pull_request_review_comment.created": onPull
    .extend({ comment: ReviewComment })
    .transform(({ pull_request, comment }): Happening => ({
      subject: pull_request,
      kind: "pull",
      said: comment,
    })),
};

export const HANDLED_EVENTS = Object.keys(readers);

const Action = z.object({ action: z.string().optional() });
const Envelope = z.object({
  repository: Repository,
  installation: z.object({ id: z.number() }).optional(),
  sender: Account,
});

/** The requests that an event makes of us: most often none. Does no I/O. Throws `ZodError` on a malformed payload. */
export function readEvent({ id, name, payload }: GitHubEvent, identity: Identity): Request[] {
  const reader = readers[`${name}.${Action.parse(payload).action}`];
  if (!reader) return [];
  const { repository, installation, sender } = Envelope.parse(payload);
  if (!installation || !isHeard(sender, identity)) return [];

  const { subject, kind, said, pushed } = reader.parse(payload);
  const repo = {
    id: repository.id,
    installationId: installation.id,
    owner: repository.owner.login,
    name: repository.name,
    cloneUrl: repository.clone_url,
    webUrl: repository.html_url,
    defaultBranch: repository.default_branch,
    private: repository.private,
  };
  const request = (requestId: string, at: number, trigger: Trigger): Request => ({
    v: 1,
    id: requestId,
    thread: { repo, number: subject.number, kind },
    sender,
    at,
    subject: { title: subject.title, body: subject.body, author: subject.user },
    trigger,
  });

  const requests = pushed ? [request(id, subject.updated_at, { kind: "push", head: pushed })] : [];
  // Someone who moves an issue here did not write it.
  const mention = said?.author.id === sender.id && findMention(said.text, identity.handles);
  if (said && mention) {
    const { origin } = said;
    const place = `${repo.id}/${origin.kind}/${origin.kind === "description" ? subject.number : origin.id}`;
    requests.push(request(place, said.createdAt, { kind: "mention", origin, ...mention }));
  }
  return requests;
}

export function isAllowedBot({ login }: Person, allowBots: string[]): boolean {
  const plain = (name: string) => name.toLowerCase().replace(/\[bot\]$/, "");
  return allowBots.some((name) => plain(name) === plain(login));
}

function isHeard(sender: Person, identity: Identity): boolean {
  if (sender.login === identity.login) return false;
  return sender.kind === "user" || (sender.kind === "bot" && isAllowedBot(sender, identity.allowBots));
}
