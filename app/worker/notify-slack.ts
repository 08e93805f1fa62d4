import { MINUTE } from "../../queue/clock.ts";
import type { Effects } from "../../queue/effects.ts";
import { postCommands } from "../../queue/outbox.ts";
import type { Run } from "../../queue/records/run.ts";
import type { Card, SlackContent } from "../../queue/records/slack.ts";
import { inDollars, inTime } from "../agents/answer.ts";
import type { Observer } from "../agents/observer.ts";
import type { Report } from "../agents/preset.ts";
import { resultOf } from "../agents/result.ts";

interface Event extends Pick<Report, "config" | "repoConfig"> {
  run: Pick<Run, "id" | "request" | "preset" | "silent" | "automatic" | "parent">;
}
type News = Omit<Card, "title" | "requester" | "agent">;

const CAPS = {
  cost: "the run's budget",
  person: "the requester's daily cap",
  installation: "the monthly cap",
};

/** Keeps one card for each run, as the operator and the repository have chosen. */
export function notifySlack(runUrl: (id: string) => string | undefined): Observer {
  const onlyIf = (name: "progress" | "caps", event: Event, news: News) =>
    eventsOf(event).includes(name) ? inChannel(event, { ...news, runUrl: runUrl(event.run.id) }) : {};
  return {
    began: (event) => onlyIf("progress", event, { tone: "working", state: "Running" }),
    nearCap: (event) =>
      onlyIf("caps", event, { tone: "warning", state: `Running, and past 80% of ${CAPS[event.cap]}` }),
    ended(report) {
      return report.ending.kind === "steered" ? {} : atTheEnd(report, endingNews(report));
    },
    shipEnded({ id, request, ready, outcome, dollars, ...settings }) {
      const run = { id, request, preset: "ship", silent: false, automatic: false };
      const news = ready
        ? ({ tone: "good", state: "Ready to merge" } as const)
        : ({ tone: "bad", state: "Not ready" } as const);
      return atTheEnd({ ...settings, run }, { ...news, detail: outcome, cost: inDollars(dollars) });
    },
  };
}

function atTheEnd(event: Event, news: News): Effects {
  const { run, config } = event;
  const events = eventsOf(event);
  if (events.length === 0) return {};
  const isWanted =
    events.includes(news.tone === "bad" ? "failures" : "endings") || events.includes("progress");
  const requester = run.request.sender.login.toLowerCase();
  const direct = Object.entries(config.slack.users)
    .filter(([login]) => login.toLowerCase() === requester && !run.automatic && !run.parent)
    .map(([, channel]) => ({ kind: "slack", key: "direct", channel, card: cardOf(run, news) }) as const);
  return {
    commands: [
      // A card that an earlier event made must not be left saying "Running".
      ...(inChannel(event, news, isWanted ? undefined : "edit").commands ?? []),
      ...postCommands(run.id, run.request.thread, direct),
    ],
  };
}

const eventsOf = ({ run, config, repoConfig }: Event) =>
  run.silent ? [] : (repoConfig.slack.events ?? config.slack.events);

function cardOf({ request, preset }: Event["run"], news: News): Card {
  return { title: request.subject.title, requester: request.sender.login, agent: preset, ...news };
}

function inChannel({ run, config, repoConfig }: Event, news: News, only?: SlackContent["only"]): Effects {
  const { channel: usual, allowChannels } = config.slack;
  const wanted = repoConfig.slack.channel ?? usual;
  const channel = wanted && allowChannels.includes(wanted) ? wanted : usual;
  if (!channel) return {};
  const aside =
    channel !== wanted && `(The repository asks for ${wanted}, which slack.allowChannels does not list.)`;
  const card = cardOf(run, { ...news, detail: [aside, news.detail].filter(Boolean).join("\n") });
  const { thread } = run.request;
  const ship = {
    ...cardOf(run, { tone: "working", state: "Shipping", detail: "Its rounds are in this thread." }),
    agent: "ship",
  };
  return {
    commands: [
      ...(run.parent && !only
        ? postCommands(run.parent, thread, [{ kind: "slack", channel, card: ship, only: "create" }])
        : []),
      ...postCommands(run.id, thread, [{ kind: "slack", channel, card, only, under: run.parent }]),
    ],
  };
}

function endingNews(report: Report): News {
  const { run, ending, ms, now, url } = report;
  const { review, fault, branch, dollars } = resultOf(report);
  const opensPull = branch && !fault && run.request.thread.kind === "issue";
  const facts = {
    time: inTime(ms),
    cost: dollars === null ? "cost unknown" : inDollars(dollars),
    runUrl: url,
    branch,
    awaitsPullUntil: opensPull ? now + MINUTE : undefined,
  };
  if (ending.kind === "stopped") return { ...facts, tone: "warning", state: "Stopped", detail: fault };
  if (fault)
    return {
      ...facts,
      tone: "bad",
      state: ending.kind === "limit" ? "Hit a limit" : "Failed",
      detail: fault,
    };
  if (!review) return { ...facts, tone: "good", state: "Done" };
  return {
    ...facts,
    tone: review.conclusion === "success" ? "good" : "warning",
    state: review.title,
    detail: review.summary,
  };
}
