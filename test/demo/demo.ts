// Plays the three flows on a small repository with a real bug. Only GitHub, and without a key the model, are stand-ins.
import { styleText } from "node:util";
import { Models } from "../../app/config/models.ts";
import { OperatorConfig } from "../../app/config/operator.ts";
import { ourBot } from "../world/github/people.ts";
import { DISCOUNT, ORDER, QUESTION, sampleScript } from "../world/sample-script.ts";
import { World } from "../world/world.ts";

const keys = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.endsWith("_API_KEY")));
const heading = (text) => console.log(styleText("bold", `\n${text}`));
const quote = (text) =>
  text
    .replaceAll(/\s*<!-- switchboard.*-->/g, "")
    .replaceAll(/<\/?sub>/g, "")
    .replaceAll(/^/gm, "    ");

function realModel() {
  try {
    return new Models(OperatorConfig.parse({}), keys).default;
  } catch {
    return undefined;
  }
}

/** What each of the app's writes looks like to the people in the thread. */
const shown = {
  "reactions/create-for-issue-comment": () => "reacts 👀",
  "issues/create-comment": ({ body }) => `comments:\n${quote(body)}`,
  "pulls/create": ({ title, body, head }) =>
    `opens a pull request from ${head}:\n${quote(`${title}\n\n${body}`)}`,
  "pulls/create-review": ({ body, comments = [] }) =>
    [
      `reviews:\n${quote(body)}`,
      ...comments.map((one) => `  at ${one.path}:${one.line}:\n${quote(one.body)}`),
    ].join("\n"),
  "checks/create": ({ name }) => `starts the check "${name}"`,
  "checks/update": ({ conclusion }) => `ends the check: ${conclusion}`,
};

const model = realModel();
console.log(
  model
    ? `The model is ${model}, with the key in your environment. Each run may spend $1.`
    : "The model is scripted. Set ANTHROPIC_API_KEY to use a real one.",
);
console.log("GitHub is a stand-in on this machine. Redis, git, pi and the sandboxes are real.");

const world = await World.start(
  model ? { config: { model, budget: { run: 1 } }, env: keys, online: true } : {},
);
for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, () => void world.stop().finally(() => process.exit(130)));
try {
  world.model.script = sampleScript;
  world.github.interceptors.add(({ operation, body }) => {
    if (shown[operation]) console.log(`  ${styleText("cyan", ourBot.login)} ${shown[operation](body)}`);
  });
  const patience = 30 * 60_000;
  const repo = world.github.createRepo(undefined, "shop");
  const issue = repo.openIssue({ title: "The cart test fails" });

  heading(`1. A comment on an issue: ${QUESTION}`);
  issue.comment(QUESTION);
  await world.idle(patience);

  heading("2. A pull request that adds src/discount.js");
  repo.openPull({ title: "Add discounts", files: DISCOUNT });
  await world.idle(patience);

  heading(`3. A comment on the issue: ${ORDER}`);
  issue.comment(ORDER);
  await world.idle(patience);
  const made = repo.pulls.find(({ user }) => user === ourBot);
  if (made) console.log(`\n${quote(repo.bare.git(["diff", `main...${made.head}`]).trimEnd())}`);
  process.exitCode = made && world.faults.length === 0 ? 0 : 1;
} finally {
  await world.stop();
}
