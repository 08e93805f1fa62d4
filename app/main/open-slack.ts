import type { Clock } from "../../queue/clock.ts";
import type { Slack } from "../channels/slack/slack.ts";
import { notifySlack } from "../worker/notify-slack.ts";
import type { WorkerParts } from "./open-worker.ts";
import type { Settings } from "./settings.ts";

export async function openSlack({ variables }: Settings, clock: Clock): Promise<Slack | undefined> {
  if (!variables.SLACK_BOT_TOKEN) return undefined;
  const { Slack } = await import("../channels/slack/slack.ts");
  return new Slack(variables.SLACK_BOT_TOKEN, variables.SLACK_API_URL, clock);
}

/** `parts`, and Slack if there is a token. */
export async function withSlack(settings: Settings, parts: WorkerParts): Promise<WorkerParts> {
  const slack = await openSlack(settings, parts.clock);
  if (!slack) return parts;
  const observers = [...(parts.observers ?? []), notifySlack((id) => settings.runUrl(id))];
  return { ...parts, observers, publishToSlack: slack.publish };
}
