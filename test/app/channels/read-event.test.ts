import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { HANDLED_EVENTS, readEvent } from "../../../app/channels/github/read-event.ts";
import { Request } from "../../../queue/records/request.ts";

const identity = { login: "ours[bot]", handles: ["switchboard"], allowBots: [] };
const examples = createRequire(import.meta.url)("@octokit/webhooks-examples").flatMap(
  ({ name, examples: all }) =>
    all.map((payload) => ({ id: "a-delivery", name, payload: { installation: { id: 1 }, ...payload } })),
);
const nameOf = ({ name, payload }) => (payload.action ? `${name}.${payload.action}` : name);

test("of all GitHub's example payloads, only these ask for anything without a mention", () => {
  const asked = examples.flatMap((event) =>
    readEvent(event, identity).map((request) => `${nameOf(event)}: ${Request.parse(request).trigger.kind}`),
  );
  const pushes = ["opened", "synchronize", "reopened", "ready_for_review", "labeled", "unlabeled"];
  expect(new Set(asked)).toEqual(
    new Set([
      ...pushes.map((action) => `pull_request.${action}: push`),
      "pull_request.closed: closed",
      "issues.labeled: labelled",
      "check_run.completed: ci",
      "status: ci",
      "check_suite.completed: ci",
      "push: branch-moved",
      "check_suite.rerequested: rerun",
      "merge_group.checks_requested: merge-group",
    ]),
  );
});

test.each([
  ["issues.opened", "issue", "description"],
  ["pull_request.opened", "pull_request", "description"],
  ["issue_comment.created", "comment", "comment"],
  ["pull_request_review.submitted", "review", "review"],
  ["pull_request_review_comment.created", "comment", "review-comment"],
])("a mention is read from every example of %s", (name, field, kind) => {
  const events = examples.filter((event) => nameOf(event) === name);
  expect(events.length).toBeGreaterThan(0);
  for (const { payload, ...event } of events) {
    const mentioning = {
      ...payload,
      [field]: { ...payload[field], user: payload.sender, body: "Hi @switchboard why?" },
    };
    expect(readEvent({ ...event, payload: mentioning }, identity).at(-1).trigger).toMatchObject({
      origin: { kind },
      before: "Hi ",
      after: " why?",
    });
  }
});

test("app.yml subscribes to exactly the events that we handle", () => {
  const { default_events } = parse(readFileSync(new URL("../../../app.yml", import.meta.url), "utf8"));
  expect(new Set(default_events)).toEqual(new Set(HANDLED_EVENTS.map((name) => name.split(".")[0])));
});
