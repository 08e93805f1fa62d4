// What a model would do with the sample repository. Every fact in its replies comes from what it was sent.
import { bash, steps, take, use, verdict } from "./model/scripts.ts";

export const QUESTION = "@switchboard agent:explore why does the cart test fail?";
export const ORDER = "@switchboard agent:coding fix the cart total";
/** A change with a bug for the review to find. */
export const DISCOUNT = {
  "src/discount.js":
    "/** `percent` is from 0 to 100. */\nexport function discounted(cents, percent) {\n  return cents - cents * percent;\n}\n",
};

const findLoop = use("grep", { pattern: "for \\(let" });
const loopIn = ({ results }) => take(results.map(({ text }) => text).join("\n"), /^(\S+:\d+): .*index = 1/m);

const explore = steps(
  ({ prompt }) => bash(`node --test 2>&1 | grep -E '!==|${take(prompt, /why does the (\w+) test fail/)}'`),
  findLoop,
  (call) =>
    `The loop at \`${loopIn(call)}\` starts at index 1, so the first line of every cart is never counted. ` +
    `The test shows it: \`${take(call.results[0].text, /\d+ !== \d+/)}\`.`,
);

const coding = steps(
  ({ prompt }) => take(prompt, /fix the cart total/) && findLoop,
  (call) =>
    use("edit", {
      path: loopIn(call).split(":")[0],
      edits: [{ oldText: "index = 1", newText: "index = 0" }],
    }),
  bash("node --test && git commit --quiet -am 'Count the first line of a cart'"),
  ({ last, tools }) => {
    take(last.text, /pass 1/);
    const description = {
      title: "Count the first line of a cart",
      summary: "`total` began its loop at index 1, so every cart lost its first line.",
    };
    return {
      calls: [
        { name: "publish_branch", args: {} },
        { name: "submit_pr_description", args: description },
      ].filter(({ name }) => tools.includes(name)),
    };
  },
  ({ results }) => take(results[3].text, /Pushed/) && "The loop now starts at 0, and `node --test` passes.",
);

const review = (call) => {
  const finding = {
    at: "cents * percent",
    title: "The percentage is not divided by 100",
    body: "`discounted(1000, 10)` gives -9000, not 900.",
    suggestion: "  return Math.round(cents - (cents * percent) / 100);",
  };
  return call.prompt.includes(finding.at)
    ? verdict([finding], { summary: "Any discount above 1% makes the price negative." })(call)
    : verdict([], { summary: "The loop now covers every line." })(call);
};

export function sampleScript(call) {
  if (call.tools.includes("submit_verdict")) return review(call);
  return call.tools.includes("publish_branch") ? coding(call) : explore(call);
}
