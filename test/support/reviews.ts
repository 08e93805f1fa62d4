import { take } from "../world/model/scripts.ts";

/** Ten harmless lines with `line` as the fifth, so that a file's hunks stay apart from its bug. */
export const fileWith = (line, name = "x") =>
  Array.from({ length: 10 }, (_, index) => (index === 4 ? line : `const ${name}${index} = ${index};`)).join(
    "\n",
  ) + "\n";

export const firstLines = (pull) => pull.verdicts.map(({ body }) => body.split(":")[0]);
export const threadOf = (pull, title) => pull.reviewComments.find(({ body }) => body.includes(title)).id;

/** The id that the prompt gives an earlier finding. */
export const idOf = ({ prompt }, title) => take(prompt, new RegExp(`Finding (\\w+).*"${title}"`));

/** A repository's settings file, to put among its files. JSON is YAML. */
export const settings = (config) => ({
  ".github/switchboard.yml": JSON.stringify(config),
  "README.md": "A shop.\n",
});
