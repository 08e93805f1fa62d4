import { z } from "zod";
import type { Request } from "../../../queue/records/request.ts";
import type { Person } from "../../../queue/records/thread.ts";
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
