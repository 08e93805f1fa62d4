import { expect, test } from "@jest/globals";
import { classify } from "../../proxy/classify.ts";

test.each([
  [0, { message: "connect ECONNREFUSED" }, "transient"],
  [200, { message: "The response stopped before its end." }, "transient"],
  [200, { type: "overloaded_error" }, "transient"],
  [429, { type: "rate_limit_error" }, "transient"],
  [529, { type: "overloaded_error" }, "transient"],
  [429, { code: "insufficient_quota" }, "billing"],
  [400, { type: "invalid_request_error", message: "Your credit balance is too low" }, "billing"],
  [200, { code: 402 }, "billing"],
  [401, {}, "auth"],
  [403, { message: "Your input was flagged" }, "policy"],
  [400, { code: "invalid_prompt" }, "policy"],
  [400, { type: "invalid_request_error", message: "prompt is too long" }, "invalid"],
  [200, { code: "context_length_exceeded" }, "invalid"],
])("%d %j is %s", (status, error, kind) =>
  expect(classify({ status, error: { message: "", ...error } })).toBe(kind),
);
