import { z } from "zod";
import type { Origin, Request } from "../../../queue/records/request.ts";
import type { Person } from "../../../queue/records/thread.ts";
import type { Channel } from "../channel.ts";
import { findMention } from "../markdown/find-mention.ts";
import { type Identity, readEvent } from "./read-event.ts";

/** Only someone with write access, or the workflow's own schedule, can start these. */
export const TRUSTED_EVENTS = ["schedule", "workflow_dispatch", "repository_dispatch", "push"];

export interface JobEvent {
  /** Of this attempt at the job. */
  id: string;
  name: string;
  payload: unknown;
  workflow: string;
  actor: Person;
  prompt: string | undefined;
  installationId: number;
  /** As the API gives it. A schedule's payload lacks it. */
  repository(): Promise<unknown>;
}

const Payload = z.looseObject({
  issue: z.looseObject({}).optional(),
  pull_request: z.looseObject({}).optional(),
  sender: z.unknown().optional(),
});

/** What a workflow's job asks of us. A prompt is read as a mention by whoever started the job. */
export async function jobRequests(event: JobEvent, identity: Identity, now: number): Promise<Request[]> {
  const { id, name, prompt, actor } = event;
  const payload = Payload.parse(event.payload);
  const installation = { id: event.installationId };
  if (!prompt) {
    const requests = readEvent(
      { id, name: name.replace(/_target$/, ""), payload: { ...payload, installation } },
      identity,
    );
    // So that a job that is run again gets a branch of its own.
    return requests.map((request) => ({ ...request, id: `${request.id}/${id}` }));
  }

  const account = { id: actor.id, login: actor.login, type: "User" };
  const time = new Date(now).toISOString();
  const thread = payload.pull_request ? { ...payload.pull_request, pull_request: {} } : payload.issue;
  const asComment = {
    action: "created",
    installation,
    repository: await event.repository(),
    sender: (thread && payload.sender) ?? account,
    issue: thread ?? {
      number: 0,
      title: event.workflow,
      body: "",
      user: account,
      created_at: time,
      updated_at: time,
    },
    comment: {
      id: 0,
      body: `@${identity.handles[0]} ${prompt}`,
      user: (thread && payload.sender) ?? account,
      created_at: time,
      updated_at: time,
    },
  };
  return readEvent({ id, name: "issue_comment", payload: asComment }, identity).flatMap(
    ({ trigger, ...request }) =>
      trigger.kind === "mention"
        ? [{ ...request, id, trigger: { ...trigger, origin: { kind: "description" } } }]
        : [],
  );
}

/** The review that a mention was submitted with. A reply in a review thread stands alone. */
const reviewOf = (origin: Origin) =>
  origin.kind === "review"
    ? origin.id
    : origin.kind === "review-comment" && origin.rootId === origin.id && origin.reviewId;

/** A review and each of its comments start a job, and are one request. It is the job's that has the first mention. */
export async function withoutEchoes(
  requests: Request[],
  channel: Pick<Channel, "messages">,
  { handles }: Identity,
): Promise<Request[]> {
  const isEcho = async ({ thread, trigger }: Request) => {
    if (trigger.kind !== "mention" || trigger.origin.kind !== "review-comment") return false;
    const { id } = trigger.origin;
    const review = reviewOf(trigger.origin);
    if (!review) return false;
    return (await channel.messages(thread)).some(
      ({ origin, text }) =>
        reviewOf(origin) === review &&
        (origin.kind !== "review-comment" || origin.id < id) &&
        findMention(text, handles),
    );
  };
  const echoes = await Promise.all(requests.map(isEcho));
  return requests.filter((_, index) => !echoes[index]);
}
