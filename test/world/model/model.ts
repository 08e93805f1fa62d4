import { json } from "node:stream/consumers";
import { listen, Refusal, sendJson } from "../listen.ts";
import { anthropic } from "./anthropic.ts";
import { openaiCompletions, openaiResponses } from "./openai.ts";
import { routeTo } from "./scripts.ts";

export const MODEL_KEY = "sk-test-0123456789-the-real-key";
const wires = [anthropic, openaiCompletions, openaiResponses];

/**
 * A stand-in for a model provider. `script` is given each call and returns, or resolves to, one of:
 * a string; `{ text, calls: [{ name, args }], usage }`; `{ status, error, headers }` for an HTTP error;
 * or a reply with `breakOff: true`, or an error to send after the 200 as `breakOff`.
 */
export class Model {
  script;
  /** `{ system, tools, turns, prompt, results, last, turn, body, headers }` of every call. */
  calls = [];
  /** The script for the router's calls, which are kept apart. */
  router = routeTo("explore");
  routerCalls = [];
  faults: string[] = [];
  url;
  close;
  #lastId = 0;

  static async start() {
    const model = new Model();
    return Object.assign(
      model,
      await listen(model.faults, (request, response) => model.#serve(request, response)),
    );
  }

  async #serve(request, response) {
    const { headers } = request;
    const wire = wires.find(({ path }) => request.url.split("?")[0].endsWith(path));
    const body = await json(request);
    if (!wire || !body.stream) throw new Error("The stand-in serves only its wires' streams.");
    if (wire.keyOf(headers) !== MODEL_KEY) {
      return sendJson(response, 401, {
        error: { type: "authentication_error", message: `Invalid key: ${wire.keyOf(headers)}` },
      });
    }
    const call = describe({ ...wire.read(body, headers), body, headers });
    const isRouter = call.tools.includes("choose_agent");
    const script = isRouter ? this.router : this.script;
    (isRouter ? this.routerCalls : this.calls).push(call);
    if (!script) throw new Error("The model was called, and this test has no script.");

    const scripted = await script(call);
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (reply.status) return sendJson(response, reply.status, { error: reply.error }, reply.headers);
    const calls = (reply.calls ?? []).map((one) => ({ id: `call_${++this.#lastId}`, ...one }));
    const usage = {
      input: Math.ceil(JSON.stringify(body).length / 4),
      output: 20,
      cacheRead: 0,
      cacheWrite: 0,
      ...reply.usage,
    };
    const events = [...wire.write({ text: reply.text, calls, usage })];
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of reply.breakOff ? events.slice(0, 3) : events) response.write(event);
    response.end(reply.breakOff?.message ? wire.writeError(reply.breakOff) : undefined);
  }
}

/** Refuses what the real APIs refuse, and adds what scripts ask most. */
function describe(call) {
  const { turns } = call;
  let unanswered = new Set();
  for (const turn of [...turns, { role: "end" }]) {
    if (turn.role === "tool") {
      if (!unanswered.delete(turn.id)) throw new Refusal(400, `The result ${turn.id} answers no call.`);
    } else {
      if (unanswered.size > 0) throw new Refusal(400, `A tool call has no result: ${[...unanswered].join()}`);
      unanswered = new Set(turn.calls?.map(({ id }) => id));
    }
  }
  if (turns[0]?.role !== "user" || turns.at(-1).role === "assistant")
    throw new Refusal(400, "A conversation starts and ends with the user.");
  const of = (role) => turns.filter((turn) => turn.role === role);
  const prompt = of("user")
    .map(({ text }) => text)
    .join("\n");
  return { ...call, prompt, results: of("tool"), last: turns.at(-1), turn: of("assistant").length };
}
