/**
 * @typedef {{ body?: string | null }} Said
 * @typedef {{
 *   action?: string, comment?: Said, review?: Said, issue?: Said & { pull_request?: object },
 *   pull_request?: { head: { repo: { id: number } | null } }, repository?: { id: number },
 * }} Payload
 */

const NEW_HEAD = ["opened", "synchronize", "reopened", "ready_for_review", "labeled", "unlabeled", "edited"];
/** From a fork or from Dependabot, these get no secrets and a token that cannot write. */
const POWERLESS = ["pull_request", "pull_request_review", "pull_request_review_comment"];

/**
 * A first, generous look at an event, before anything is installed. Admission decides what becomes of it.
 * @param {{ name: string, payload: Payload, actor: string, phrase: string, hasPrompt: boolean, hasKey: boolean }} job
 * @returns {{ skip: string, isWorthNoticing?: boolean } | { maySave: boolean }}
 */
export function triageEvent({ name, payload, actor, phrase, hasPrompt, hasKey }) {
  const { action = "", comment, review, issue, pull_request: pull, repository } = payload;
  const said = new Map([
    ["issues.opened", issue],
    ["issue_comment.created", comment],
    ["pull_request_review.submitted", review],
    ["pull_request_review_comment.created", comment],
  ]).get(`${name}.${action}`);
  const isForUs =
    hasPrompt ||
    name === "merge_group" ||
    (["pull_request", "pull_request_target"].includes(name) && NEW_HEAD.includes(action)) ||
    said?.body?.toLowerCase().includes(phrase.toLowerCase());
  if (!isForUs) {
    const lacksPrompt = ["schedule", "workflow_dispatch"].includes(name);
    return lacksPrompt
      ? { skip: "This event needs the prompt input.", isWorthNoticing: true }
      : { skip: "This event is not for Switchboard." };
  }

  const inFork = pull !== undefined && pull.head.repo?.id !== repository?.id;
  if (POWERLESS.includes(name) && !hasKey && (inFork || actor === "dependabot[bot]")) {
    const skip = `GitHub gives the ${name} event of a fork or of Dependabot no secrets and a read-only token, so Switchboard cannot run. Someone with write access can ask for a review in a comment, or see actions/examples/fork-review.yml.`;
    return { skip, isWorthNoticing: true };
  }
  // A comment's event does not say whether its pull request is from a fork.
  return { maySave: !inFork && !issue?.pull_request };
}
