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
const nameOf = ({ name, payload }) => `${name}.${payload.action}`;

test("of all GitHub's example payloads, only pushes to pull requests ask for anything", () => {
  const asking = examples.filter(
    (event) => readEvent(event, identity).map((request) => Request.parse(request)).length > 0,
  );
  expect(new Set(asking.map(nameOf))).toEqual(
    new Set(
      ["opened", "synchronize", "reopened", "ready_for_review"].map((action) => `pull_request.${action}`),
    ),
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
