import { z } from "zod";
import type { Origin, Request, Trigger } from "../../../queue/records/request.ts";
import type { Person } from "../../../queue/records/thread.ts";
import { findMention } from "../markdown/find-mention.ts";
import { type Happening, readers } from "./event-readers.ts";
import { Account, Repository } from "./payloads.ts";

export interface Identity {
  /** The login that our posts carry. */
  login: string;
  /** The names that we answer to. */
  handles: string[];
  allowBots: string[];
  /** A new issue is a request even if it does not mention us. */
  allowTriage?: boolean;
}

export interface GitHubEvent {
  /** The delivery's id, which a redelivery keeps. */
  id: string;
  name: string;
  payload: unknown;
}

export const HANDLED_EVENTS = Object.keys(readers);

const Action = z.object({ action: z.string().optional() });
const Envelope = z.object({
  repository: Repository,
  installation: z.object({ id: z.number() }).optional(),
  sender: Account,
});

/** The requests that an event makes of us: most often none. Does no I/O. Throws `ZodError` on a malformed payload. */
export function readEvent({ id, name, payload }: GitHubEvent, identity: Identity): Request[] {
  const { action } = Action.parse(payload);
  const reader = readers[action ? `${name}.${action}` : name];
  if (!reader) return [];
  const { repository, installation, sender } = Envelope.parse(payload);
  const happening = installation && reader(payload, identity.login);
  if (!happening) return [];

  const { number, kind, about, said, trigger } = happening;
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
  const request = (requestId: string, at: number, what: Trigger): Request => ({
    v: 1,
    id: requestId,
    thread: { repo, number, kind },
    sender,
    at,
    subject: about?.subject ?? { title: "", body: "", author: sender },
    trigger: what,
  });

  // Every head needs its check, whichever bot pushed it.
  const asked = trigger && sender.login === identity.login ? ownDoing(trigger) : trigger;
  const requests = asked ? [request(id, about?.at ?? 0, asked)] : [];
  // Someone who moves an issue here did not write it.
  if (said?.author.id !== sender.id || !isHeard(sender, identity)) return requests;

  const { origin, text, createdAt } = said;
  const mention = findMention(text, identity.handles);
  if (mention) {
    requests.push(
      request(`${repo.id}/${placeOf(origin, happening)}`, createdAt, { kind: "mention", origin, ...mention }),
    );
  } else if (kind === "issue" && origin.kind === "description" && identity.allowTriage) {
    requests.push(request(`${repo.id}/triage/${number}`, createdAt, { kind: "triage" }));
  } else if (origin.kind === "review-comment" && origin.rootId !== origin.id && sender.kind === "user") {
    const reply = { kind: "correction", id: origin.id, rootId: origin.rootId, text } as const;
    requests.push(request(`${repo.id}/correction/${origin.id}`, createdAt, reply));
  }
  return requests;
}

/** Nothing that we do ourselves starts a run. */
function ownDoing(trigger: Trigger): Trigger | undefined {
  if (trigger.kind === "push") return { kind: "own-push", commit: trigger.pull.head.commit };
  return trigger.kind === "ci" ? trigger : undefined;
}

/** A review and the comments that it starts threads with are one place, so all their mentions are one request. */
function placeOf(origin: Origin, { number }: Happening): string {
  if (origin.kind === "description") return `description/${number}`;
  const review = origin.kind === "review-comment" && origin.rootId === origin.id && origin.reviewId;
  return review ? `review/${review}` : `${origin.kind}/${origin.id}`;
}

export function isAllowedBot({ login }: Person, allowBots: string[]): boolean {
  const plain = (name: string) => name.toLowerCase().replace(/\[bot\]$/, "");
  return allowBots.some((name) => plain(name) === plain(login));
}

function isHeard(sender: Person, identity: Identity): boolean {
  if (sender.login === identity.login) return false;
  return sender.kind === "user" || (sender.kind === "bot" && isAllowedBot(sender, identity.allowBots));
}
