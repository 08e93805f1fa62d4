import picomatch from "picomatch";
import type { CheckResult } from "../../../queue/records/pull-posts.ts";
import type { PullState } from "../../../queue/records/pull-triggers.ts";
import { atLeast, type Person, type Rights } from "../../../queue/records/thread.ts";
import { exemption, notReviewed } from "../../agents/review/check.ts";
import { isAllowedBot } from "../../channels/github/read-event.ts";
import { code } from "../../channels/markdown/write.ts";
import type { RepoConfig } from "../../config/repository.ts";

type Settings = RepoConfig["review"];

/** GitHub ignores letter case in logins and labels. */
export const isAmong = (name: string, names: string[]) =>
  names.some((one) => one.toLowerCase() === name.toLowerCase());

export function exemptionOf(pull: PullState, author: Person, { exempt }: Settings): CheckResult | undefined {
  const label = pull.labels.find((name) => isAmong(name, exempt.labels));
  if (label) return exemption(`the label ${code(label)}`);
  // `renovate` must not exempt a person who has taken that login, so a bot is named in full.
  if (isAmong(author.login, exempt.authors)) return exemption(`the author ${code(author.login)}`);
  const isExemptBase = exempt.bases.length > 0 && picomatch(exempt.bases, { dot: true })(pull.baseBranch);
  return isExemptBase ? exemption(`the base branch ${code(pull.baseBranch)}`) : undefined;
}

/** Why a head is not reviewed until someone asks, if it is not. `rights` are its author's. */
export function obstacleTo(
  pull: PullState,
  author: Person,
  rights: Rights,
  settings: Settings,
): CheckResult | undefined {
  if (!settings.auto)
    return notReviewed("on request only", "This repository has automatic reviews switched off.");
  if (pull.draft) return notReviewed("a draft", "It is reviewed when it is marked ready.");
  if (settings.labels.length > 0 && !pull.labels.some((name) => isAmong(name, settings.labels))) {
    return notReviewed(
      "not labelled",
      `It is reviewed when it has one of these labels: ${settings.labels.map(code).join(", ")}.`,
    );
  }
  if (pull.head.inFork)
    return settings.forks
      ? undefined
      : notReviewed("a fork", "Pull requests from forks are reviewed on request.");
  const isTrusted =
    pull.ours || atLeast(rights, "write") || (author.kind === "bot" && isAllowedBot(author, settings.bots));
  return isTrusted
    ? undefined
    : notReviewed(
        "on request only",
        "Its author has no write access, and is not a bot that `review.bots` names.",
      );
}
