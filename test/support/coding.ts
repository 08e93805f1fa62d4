import { bash, verdict } from "../world/model/scripts.ts";

export const commit = (path = "new.txt", text = "new") =>
  bash(
    `mkdir -p "$(dirname ${path})" && echo ${text} > ${path} && git add -A && git commit -qm 'Write ${path}'`,
  );

/** One reply for each call, whatever session it is in. Reviews approve, unless `review` is given. */
export function inOrder(list, review = verdict()) {
  return (call) => {
    if (call.tools.includes("submit_verdict")) return review(call);
    const step = list.shift();
    if (step === undefined) throw new Error(`The script is over. The model was last told: ${call.last.text}`);
    return typeof step === "function" ? step(call) : step;
  };
}

export const sideBranch = (repo) =>
  Object.keys(repo.bare.branches()).find((name) => name.startsWith("switchboard/"));
