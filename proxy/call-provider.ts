import type { IncomingHttpHeaders } from "node:http";
import { createParser } from "eventsource-parser";
import { z } from "zod";
import { type Clock, SECOND } from "../queue/clock.ts";
import { messageOf } from "../queue/errors.ts";
import type { Tokens } from "../queue/records/event.ts";
import type { Failure } from "./classify.ts";
import type { ModelAccess } from "./model.ts";
import { ProviderError, type Reading } from "./wires/wire.ts";
import { wires } from "./wires/wires.ts";

const MAX_RESPONSE_BYTES = 64 * 2 ** 20;
const Body = z.looseObject({});
const ErrorBody = z.object({ error: ProviderError });

export interface ModelRequest {
  headers: IncomingHttpHeaders;
  body: unknown;
  signal: AbortSignal;
}

/** `tokens` is undefined if the provider may charge for the call and did not say how much. */
export type ProviderOutcome = {
  status: number;
  tokens: Tokens | undefined;
  ms: number;
  firstTokenMs?: number;
} & ({ kind: "answered"; events: Buffer } | ({ kind: "failed"; retryAfterMs?: number } & Failure));

export const noTokens = (): Tokens => ({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });

/** Makes one model call with the real key and reads the whole stream, so that pi never sees half an answer. */
export async function callProvider(
  access: ModelAccess,
  request: ModelRequest,
  clock: Clock,
): Promise<ProviderOutcome> {
  const wire = wires[access.model.api];
  const reading: Reading = { tokens: noTokens(), answering: false, complete: false };
  const started = clock.now();
  let firstTokenMs: number | undefined;
  let status = 0;
  const measured = () => {
    const mayBeCharged = status === 200 || request.signal.aborted;
    const counted = reading.complete && Object.values(reading.tokens).some(Boolean);
    return {
      status,
      firstTokenMs,
      ms: clock.now() - started,
      tokens: counted || !mayBeCharged ? reading.tokens : undefined,
    };
  };
  const failed = (error: ProviderError) => ({ kind: "failed", ...measured(), error }) as const;

  try {
    const response = await send(access, request);
    status = response.status;
    const parser = createParser({ onEvent: ({ data }) => wire.read(data, reading) });
    const decoder = new TextDecoder();
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      if ((size += chunk.length) > MAX_RESPONSE_BYTES)
        return failed({ type: "request_too_large", message: "The response was over 64 MB." });
      chunks.push(chunk);
      if (response.ok) parser.feed(decoder.decode(chunk, { stream: true }));
      if (reading.answering) firstTokenMs ??= clock.now() - started;
    }
    const events = Buffer.concat(chunks);
    if (!response.ok)
      return { ...failed(errorIn(events.toString())), retryAfterMs: retryAfter(response.headers, clock) };
    if (reading.error) return failed(reading.error);
    if (!reading.complete) return failed({ message: "The response stopped before its end." });
    return { kind: "answered", ...measured(), events };
  } catch (error) {
    return failed({ message: messageOf((Error.isError(error) && error.cause) || error) });
  }
}

function send({ model, apiKey }: ModelAccess, { headers, body, signal }: ModelRequest): Promise<Response> {
  const wire = wires[model.api];
  const forwarded = Object.entries(headers).filter(([name]) => wire.forwardedHeaders.includes(name));
  return fetch(model.baseUrl.replace(/\/$/, "") + wire.path, {
    method: "POST",
    headers: {
      ...Object.fromEntries(forwarded.map(([name, value]) => [name, String(value)])),
      ...model.headers,
      ...wire.authHeaders(apiKey),
      "content-type": "application/json",
    },
    body: JSON.stringify(wire.pin(Body.parse(body), model)),
    // A redirect would carry the key to another host.
    redirect: "error",
    signal,
  });
}

function errorIn(body: string): ProviderError {
  try {
    return ErrorBody.parse(JSON.parse(body)).error;
  } catch {
    return { message: body.slice(0, 300) };
  }
}

/** The header is seconds or a date. */
function retryAfter(headers: Headers, clock: Clock): number | undefined {
  const value = headers.get("retry-after");
  const ms = value ? Number(value) * SECOND || Date.parse(value) - clock.now() : NaN;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}
