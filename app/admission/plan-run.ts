import type { Api } from "@earendil-works/pi-ai";
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai/models";
import { type Choices, Effort, type Run, runIdOf, UNROUTED } from "../../queue/records/run.ts";
import { threadKey } from "../../queue/records/thread.ts";
import { presets } from "../agents/presets.ts";
import { FALLBACK_PRESET } from "../agents/router.ts";
import { code } from "../channels/markdown/write.ts";
import type { Admission, Ask } from "./admission.ts";
import { askable, listed } from "./directives.ts";

/** The longest that a run may be and still take a worker's last slot. */
const SHORT_MINUTES = 30;

/** What to run. Only what differs from a plain mention need be given. */
export interface Order extends Partial<
  Pick<Run, "id" | "lane" | "task" | "input" | "parent" | "automatic" | "silent" | "steers" | "needs">
> {
  /** Goes before the comment's directives, and does not count as one. */
  choices?: Choices;
  /** False ignores the model and effort that stick to the thread. Automatic runs always do. */
  inherits?: boolean;
}

/** The run for an order, or a sentence that says why there is none. Order: directive, thread, repository, operator, preset. */
export function planRun(
  { request, rights, repoConfig, comment }: Ask,
  order: Order,
  thread: Choices,
  { config, models, clock }: Pick<Admission, "config" | "models" | "clock">,
): Run | string {
  const { choices: ordered = {}, inherits: _, ...given } = order;
  const directives = comment?.choices ?? {};
  const layers: Choices[] = [
    ordered,
    directives,
    thread,
    {
      ...repoConfig,
      preset: repoConfig.agent,
      minutes: repoConfig.budget.minutes,
      dollars: repoConfig.budget.run,
    },
  ];
  const first = <Key extends keyof Choices>(key: Key) =>
    layers.find((layer) => layer[key] !== undefined)?.[key];
  const least = (key: "minutes" | "dollars", cap: number) =>
    Math.min(cap, ...layers.map((layer) => layer[key] ?? cap));

  const name = first("preset") ?? UNROUTED;
  const preset = (ordered.preset ? presets : askable).get(name === UNROUTED ? FALLBACK_PRESET : name);
  if (!preset) return `There is no agent ${code(name)}. Use one of ${listed(askable.keys())}.`;
  const stray = Object.keys(repoConfig.mcp).find((agent) => !askable.has(agent));
  if (stray)
    return `The repository's settings give MCP servers to ${code(stray)}, which is not an agent. Use one of ${listed(askable.keys())}.`;
  if (preset.pullsOnly && request.thread.kind !== "pull") return `${code(name)} works on pull requests only.`;

  const model = first("model") ?? models.default;
  const access = models.get(model);
  if (!access) return `The model ${code(model)} is not available. Use one of ${listed(models.names)}.`;
  const effort = first("effort");
  const efforts = getSupportedThinkingLevels<Api>(access.model).filter(
    (level) => Effort.safeParse(level).success,
  );
  if (effort && !efforts.includes(effort)) {
    return `${code(model)} does not take ${code(`effort:${effort}`)}. ${efforts.length > 0 ? `Use one of ${listed(efforts)}.` : "It has no effort levels."}`;
  }

  const budget = { minutes: least("minutes", preset.minutes), dollars: least("dollars", config.budget.run) };
  return {
    v: 1,
    id: runIdOf(request),
    lane: threadKey(request.thread),
    slot: preset.holdsNoSlot
      ? preset.internal
        ? "none"
        : "parent"
      : budget.minutes <= SHORT_MINUTES
        ? "short"
        : "long",
    task: comment?.text ?? "",
    needs: "write",
    automatic: false,
    silent: false,
    steers: false,
    ...given,
    request,
    rights,
    directives,
    directed:
      model !== (ordered.model ?? repoConfig.model ?? models.default) ||
      effort !== (ordered.effort ?? repoConfig.effort),
    preset: name,
    model,
    effort,
    budget,
    repoConfig,
    admittedAt: clock.now(),
  };
}
