import { z } from "zod";
import { mintBearer } from "../proxy/bearer.ts";
import { createDoor, jsonReply, type Route } from "../proxy/door.ts";
import { fact, setting } from "../queue/ledger.ts";
import type { Ending } from "../queue/records/ending.ts";
import { until } from "../queue/until.ts";
import type { Binding, ToolCall } from "./box/protocol.ts";
import type { AgentBox, DriveSpec } from "./drive-spec.ts";
import { judge } from "./gate.ts";
import { memoryTools, notesFact } from "./memory-tools.ts";
import { hasSettled, SessionMirror } from "./pi/session-mirror.ts";
import { Transcript } from "./pi/transcript.ts";
import { Relay } from "./relay.ts";
import type { Tool } from "./tool.ts";
import { Turns } from "./turns.ts";

const MOST_RELAUNCHES = 2;

const bearerFact = fact("bearer-hash", z.string());
const deathsFact = fact("agent-deaths", z.number());

class AgentDied extends Error {}

interface Driving {
  spec: DriveSpec;
  tools: Tool[];
  transcript: Transcript;
  turns: Turns;
  relay: Relay;
  signal: AbortSignal;
}

/** Runs pi, from wherever the ledger shows it to be, until the model is done or cannot go on. Throws if `signal` aborts. */
export async function drive(spec: DriveSpec, given: Tool[], signal: AbortSignal): Promise<Ending> {
  const { ledger, windDown, finishers = [] } = spec;
  const tools = [...given, ...memoryTools(ledger)];
  const transcript = new Transcript(await ledger.session(), spec.inherited);
  const turns = new Turns(spec, transcript);
  const over = new AbortController();
  const live = AbortSignal.any([signal, over.signal]);
  const working = AbortSignal.any([live, windDown.signal]);
  const relay = new Relay({
    ...spec,
    tools,
    gate: (call) => decide(call, spec, tools),
    signalFor: (name) => (finishers.includes(name) ? live : working),
    afterwards: () => turns.afterwards(),
  });

  try {
    for (let agent = spec.agent(); !hasSettled(ledger);) {
      try {
        await play(await until(agent, signal), { spec, tools, transcript, turns, relay, signal });
      } catch (error) {
        const deaths = (ledger.get(deathsFact) ?? 0) + 1;
        if (!(error instanceof AgentDied) || deaths > MOST_RELAUNCHES) throw error;
        await ledger.write(setting(deathsFact, deaths), {
          event: { kind: "note", text: "The agent box died, and was started again." },
        });
        agent = spec.replaceAgent();
      }
    }
    return turns.ending();
  } finally {
    over.abort(new Error("The run is over."));
    await relay.idle();
  }
}

async function decide(call: ToolCall, spec: DriveSpec, tools: Tool[]): Promise<string | undefined> {
  return judge(call, {
    tools: tools.map(({ declaration }) => declaration.name),
    finishers: spec.finishers ?? [],
    hasRights: await spec.hasRights(),
    isEnding: spec.windDown.cause !== undefined,
    msLeft: Math.max(0, spec.deadlines.loop - spec.clock.now()),
  });
}

/** Serves one agent box until pi settles. A box that is already at work just finds a new door, and carries on. */
async function play({ box, process }: AgentBox, driving: Driving): Promise<void> {
  const { spec, transcript, turns, relay, signal } = driving;
  const { ledger } = spec;
  using mirror = new SessionMirror(box, ledger, transcript);
  // Nothing takes effect before the ledger holds the part of the session that led to it.
  const recorded =
    (route: Route): Route =>
    (request) => {
      mirror.catchUp();
      ledger.lease.lost.throwIfAborted();
      return route(request);
    };
  const door = createDoor({
    bearerHash: () => ledger.get(bearerFact),
    bind: () => bindingFor(driving),
    routes: {
      "/model": recorded(turns.model),
      "/summary": recorded(turns.summary),
      "/boundary": recorded(turns.boundary),
      "/tools": recorded(relay.route),
      "/notes": async () => jsonReply(200, ledger.get(notesFact) ?? ""),
    },
  });
  using _door = await box.listen(door, ledger.lease.token);

  using cleanUp = new DisposableStack();
  const watching = cleanUp.adopt(new AbortController(), (controller) => controller.abort());
  const died = process.exited(watching.signal).then((output) => {
    mirror.catchUp();
    throw new AgentDied(`The agent box stopped. ${output}`);
  });
  await until(Promise.race([mirror.settled, died]), signal);
}

/** A new bearer, and the session to go on from. */
async function bindingFor({ spec, tools, transcript, relay }: Driving): Promise<Binding> {
  const { ledger, gateway, secrets, clock } = spec;
  for (const [toolCallId, call] of transcript.unanswered) {
    const line = transcript.resultLine(toolCallId, call, await relay.outcomeOf(call), clock.now());
    await ledger.write({ sessionLine: line });
    transcript.add(line);
  }
  const again = async () => [
    "You were restarted.",
    await spec.lost(),
    "Go on from where you were. If you had finished, give your last message again.",
  ];
  const prompt = transcript.prompted
    ? { text: (await again()).filter(Boolean).join(" "), images: [] }
    : await spec.prompt();

  const { bearer, hash } = mintBearer();
  const [session] = await Promise.all([
    transcript.length > 0 ? ledger.session() : [],
    ledger.set(bearerFact, hash),
  ]);
  const { model } = gateway.access;
  // Neither part may crowd out a small context.
  const most = Math.floor(model.contextWindow / 4);
  const { reserveTokens, keepRecentTokens } = spec.compaction;
  return {
    bearer,
    model,
    effort: spec.effort ?? "medium",
    systemPrompt: secrets.redact(spec.systemPrompt),
    tools: tools.map(({ declaration }) => declaration),
    compaction: {
      reserveTokens: Math.min(reserveTokens, most),
      keepRecentTokens: Math.min(keepRecentTokens, most),
    },
    session,
    prompt: { ...prompt, text: secrets.redact(prompt.text) },
  };
}
