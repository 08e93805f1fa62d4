import { expect, test } from "@jest/globals";
import { judge } from "../../harness/gate.ts";
import { deadlinesOf } from "../../harness/wind-down.ts";

const standing = {
  tools: ["bash", "publish_branch"],
  finishers: [],
  hasRights: true,
  isEnding: false,
  msLeft: 90_500,
};

test.each([
  ["bash", { command: "echo git push; git stash push; git log --grep push", timeout: 90 }, {}, undefined],
  ["write", {}, {}, "This run has no such tool."],
  ["bash", { command: "ls" }, { hasRights: false }, "The requester no longer has write access."],
  ["bash", { command: "ls" }, { isEnding: true }, "The run is ending."],
  ["publish_branch", {}, { isEnding: true, finishers: ["publish_branch"] }, undefined],
  [
    "bash",
    { command: "git add . && git -C . push origin" },
    {},
    "The shell cannot push. Commit, and call publish_branch.",
  ],
  ["bash", { command: "git push" }, { tools: ["bash"] }, "This run cannot push."],
  ["bash", { command: "ls", timeout: 91 }, {}, "That timeout is longer than the 90 seconds that are left."],
])("%s %j, given %j", (name, args, given, reason) =>
  expect(judge({ id: "1", name, args }, { ...standing, ...given })).toBe(reason),
);

test.each([
  [90, 5, [79, 82, 85, 90]],
  [25, 3, [16, 19, 22, 25]],
  [8, 0, [4.5, 6, 8, 8]],
  [4, 5, [1.5, 2, 3, 4]],
])("a run of %d minutes with a post-step of %d", (minutes, postStep, expected) => {
  expect(Object.values(deadlinesOf(0, minutes, postStep)).map((ms) => ms / 60_000)).toEqual(expected);
});
