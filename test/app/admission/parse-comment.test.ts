import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { parseComment } from "../../../app/admission/parse-comment.ts";
import { findMention } from "../../../app/channels/markdown/find-mention.ts";

function read(comment) {
  const { before, after } = findMention(comment, ["switchboard"]);
  const { directives, command, text } = parseComment(before, after, ({ value }) => value === "review");
  return [directives.map(({ name, value }) => `${name}:${value}`).join(" "), command, text];
}

test.each([
  ["@switchboard stop", "", "stop", ""],
  ["@switchboard, Stop  Now!", "", "stop now", ""],
  ["Thanks! **@switchboard** review.", "", "review", ""],
  ["@switchboard effort:high `review full` <!-- from a template -->", "effort:high", "review full", ""],
  ["@switchboard remember: we use tabs", "", "remember", "we use tabs"],
  ["@switchboard stop using lodash", "", undefined, "stop using lodash"],
  ["@switchboard remember to add tests", "", undefined, "remember to add tests"],
  ["(@switchboard) look", "", undefined, "look"],
  ["Why is it slow? cc @switchboard", "", undefined, "Why is it slow? cc"],
  ["@switchboard Agent:coding, budget:$2.50\nfix it", "agent:coding budget:$2.50", undefined, "fix it"],
  ["@switchboard `model:openrouter/a/b:free` hi", "model:openrouter/a/b:free", undefined, "hi"],
  ["@switchboard agent: review this", "agent:review", undefined, "this"],
  ["@switchboard model: the user model is wrong", "", undefined, "model: the user model is wrong"],
  ["@switchboard what does agent:coding do?", "", undefined, "what does agent:coding do?"],
])("%j", (comment, ...expected) => expect(read(comment)).toEqual(expected));

test("directives in any order and spacing never leak into the request, or eat any of it", async () => {
  const directive = fc.constantFrom("agent:coding", "model:a/b", "effort:max", "budget:30m", "budget:$5");
  const words = fc.array(fc.constantFrom("stop", "review", "agent", "the", "fix", "`x`", "é"), {
    minLength: 2,
  });
  await fc.assert(
    fc.property(
      fc.array(directive),
      fc.constantFrom(" ", "  ", "\r\n", ", ", "\u00A0"),
      words,
      (directives, gap, request) => {
        expect(read(["@switchboard", ...directives, request.join(" ")].join(gap))).toEqual([
          directives.join(" "),
          undefined,
          request.join(" "),
        ]);
      },
    ),
  );
});
