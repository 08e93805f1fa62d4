import type { Api } from "@earendil-works/pi-ai";
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai/models";
import type { Request } from "../../queue/records/request.ts";
import { Effort, type Run, runIdOf } from "../../queue/records/run.ts";
import { type Rights, threadKey } from "../../queue/records/thread.ts";
import { presets } from "../agents/presets.ts";
import { code } from "../channels/markdown/write.ts";
import type { Models } from "../config/models.ts";
import type { OperatorConfig } from "../config/operator.ts";
import { type Choices, listed, readDirective } from "./directives.ts";
import { help } from "./help.ts";
import { parseComment } from "./parse-comment.ts";

export interface Situation {
  rights: Rights;
  config: OperatorConfig;
  models: Models;
  now: number;
}

export type Decision = { kind: "run"; run: Run } | { kind: "reply"; text: string };

const say = (text: string): Decision => ({ kind: "reply", text });

/** What to do about a request from someone with write access. */
export function decide(request: Request, situation: Situation): Decision {
  const { trigger } = request;
  if (trigger.kind === "push") return start(request, { preset: "review" }, "", situation);

  const read = (directive: Parameters<typeof readDirective>[0]) => readDirective(directive, situation.models);
  const { directives, command, text } = parseComment(
    trigger.before,
    trigger.after,
    (one) => typeof read(one) !== "string",
  );
  const results = directives.map(read);
  const faults = results.filter((result) => typeof result === "string");
  if (faults.length > 0) return say(faults.slice(0, 4).join("\n\n"));
  const choices: Choices = results.reduce<Choices>((all, one) => Object.assign(all, one), {});

  switch (command) {
    case undefined:
      return text || choices.preset ? start(request, choices, text, situation) : say(help());
    case "review":
    case "review full":
      return start(request, { ...choices, preset: "review" }, "", situation);
    case "help":
      return say(help());
    default:
      return say(`${code(command)} is not available in this version.\n\n${help()}`);
  }
}

function start(
  request: Request,
  choices: Choices,
  task: string,
  { rights, config, models, now }: Situation,
): Decision {
  const { thread, trigger } = request;
  const { preset: name = "explore", model = models.default, effort } = choices;
  const preset = presets.get(name);
  const access = models.get(model);
  if (!preset || !access) throw new Error(`There is no ${name} on ${model}.`);
  if (preset.pullsOnly && thread.kind !== "pull") return say(`${code(name)} works on pull requests only.`);

  const efforts = getSupportedThinkingLevels<Api>(access.model).filter(
    (level) => Effort.safeParse(level).success,
  );
  if (effort && !efforts.includes(effort)) {
    return say(
      `${code(model)} does not take ${code(`effort:${effort}`)}. ${efforts.length > 0 ? `Use one of ${listed(efforts)}.` : "Leave it out."}`,
    );
  }
  const budget = {
    minutes: Math.min(preset.minutes, choices.minutes ?? Infinity),
    dollars: Math.min(config.budget.run, choices.dollars ?? Infinity),
  };
  // A push is reviewed even while another run works in the thread.
  const lane = threadKey(thread) + (trigger.kind === "push" ? "-review" : "");
  const run = { id: runIdOf(request), lane, request, rights, preset: name, task, model, effort, budget };
  return { kind: "run", run: { v: 1, ...run, admittedAt: now } };
}
