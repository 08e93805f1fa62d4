import { z } from "zod";
import { mintBearer } from "../proxy/bearer.ts";
import { createDoor, type Route } from "../proxy/door.ts";
import { modelRoute } from "../proxy/model-route.ts";
import type { ModelAccess } from "../proxy/model.ts";
import type { Secrets } from "../proxy/secrets.ts";
import type { Clock } from "../queue/clock.ts";
import { fact, type Ledger } from "../queue/ledger.ts";
import type { Ending } from "../queue/records/ending.ts";
import type { Effort } from "../queue/records/run.ts";
import { Agent } from "./pi/agent.ts";
import { type Gate, Relay } from "./relay.ts";
import type { Box } from "./sandbox/box.ts";
import type { BoxProcess } from "./sandbox/sandbox.ts";
import type { Tool } from "./tool.ts";

const bearerHash = fact("bearer-hash", z.string());

export interface DriveSpec {
  /** An agent box that has been started and never bound. */
  box: Box;
  process: BoxProcess;
  access: ModelAccess;
  effort: Effort | undefined;
  caps: { turns: number; dollars: number };
  systemPrompt: string;
  prompt: string;
  /** Asked once, when the model first stops: what it still owes, if anything. */
  reminder?: (nth: number) => string | undefined | Promise<string | undefined>;
  gate: Gate;
  ledger: Ledger;
  secrets: Secrets;
  clock: Clock;
}

/** Runs pi until the model is done or cannot go on. Throws if `signal` aborts or the agent box breaks. */
export async function drive(spec: DriveSpec, tools: Tool[], signal: AbortSignal): Promise<Ending> {
  const { box, access, ledger, secrets } = spec;
  const over = new AbortController();
  const live = AbortSignal.any([signal, over.signal]);
  spec.process.exited(live).then(
    (output) => over.abort(new Error(`The agent box stopped. ${output}`)),
    (error: unknown) => over.abort(error),
  );

  let outcome: Ending | undefined;
  const relay = new Relay({ tools, gate: spec.gate, ledger, secrets, signal: live });
  const model = modelRoute({ ...spec, onOutcome: (ending) => (outcome = ending) });
  using agent = new Agent(box.logFile, ledger, live);
  // Nothing takes effect before the ledger holds the part of the session that led to it.
  const recorded =
    (route: Route): Route =>
    (request) =>
      agent.catchUp().then(() => route(request));

  try {
    const { bearer, hash } = mintBearer();
    const routes = { "/model": recorded(model), "/tools": recorded(relay.route) };
    await ledger.set(bearerHash, hash);
    using _door = await box.listen(
      createDoor({ bearerHash: hash, routes, commands: agent.commands }),
      ledger.lease.token,
    );
    await agent.bind({
      bearer,
      model: access.model,
      effort: spec.effort ?? "medium",
      systemPrompt: spec.systemPrompt,
      tools: tools.map(({ declaration }) => declaration),
    });

    let reply = await agent.prompt(secrets.redact(spec.prompt));
    const reminder = reply.error === undefined && (await spec.reminder?.(0));
    if (reminder) {
      const last = await agent.prompt(reminder);
      reply = { ...last, text: last.text || reply.text };
    }
    if (reply.error === undefined) return { kind: "answered", text: reply.text };
    return outcome ?? { kind: "failed", reason: `The model call failed: ${reply.error}` };
  } finally {
    over.abort(new Error("The run is over."));
    await relay.idle();
  }
}
