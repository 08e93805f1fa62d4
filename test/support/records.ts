import { randomUUID } from "node:crypto";
import { Request } from "../../queue/records/request.ts";
import { Run, runIdOf } from "../../queue/records/run.ts";

const sender = { id: 3, login: "a-writer", kind: "user" };
const urls = { cloneUrl: "http://127.0.0.1/acme/shop.git", webUrl: "http://127.0.0.1/acme/shop" };
const repo = {
  id: 1,
  installationId: 1,
  owner: "acme",
  name: "shop",
  defaultBranch: "main",
  private: true,
  ...urls,
};

export function aRequest(after = " why?", fields = {}) {
  return Request.parse({
    v: 1,
    id: randomUUID(),
    thread: { repo, number: 1, kind: "pull" },
    sender,
    at: 0,
    subject: { title: "A title", body: "", author: sender },
    trigger: { kind: "mention", origin: { kind: "comment", id: 1 }, before: "", after },
    ...fields,
  });
}

export function aRun(fields = {}) {
  const request = aRequest();
  const choices = {
    preset: "explore",
    task: "why?",
    model: "local/scripted",
    budget: { minutes: 10, dollars: 10 },
  };
  return Run.parse({
    v: 1,
    id: runIdOf(request),
    lane: "1-1",
    request,
    rights: "write",
    needs: "write",
    slot: "long",
    directives: {},
    directed: false,
    repoConfig: {},
    automatic: false,
    silent: false,
    steers: true,
    admittedAt: 0,
    ...choices,
    ...fields,
  });
}
