import { createParser } from "eventsource-parser";
import { z } from "zod";
import { messageOf } from "../queue/errors.ts";
import type { Tokens } from "../queue/records/event.ts";
import type { DoorRequest } from "./door.ts";
import type { ModelAccess } from "./model.ts";
import type { Reading } from "./wires/wire.ts";
import { wires } from "./wires/wires.ts";

const MAX_RESPONSE_BYTES = 64 * 2 ** 20;
const ErrorBody = z.object({ error: z.object({ message: z.string() }) });

/** `status` is 0 when the provider never answered. `tokens` counts what a failed call used, too. */
export type ProviderOutcome = { status: number; tokens: Tokens } & (
  | { kind: "answered"; events: Buffer }
  | { kind: "failed"; message: string }
);

/** Makes one model call with the real key and reads the whole stream, so that pi never sees half an answer. */
export async function callProvider(access: ModelAccess, request: DoorRequest): Promise<ProviderOutcome> {
  const wire = wires[access.model.api];
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const reading: Reading = { tokens, complete: false };
  let status = 0;
  const failed = (message: string) => ({ kind: "failed", status, tokens, message }) as const;

  try {
    const response = await send(access, request);
    status = response.status;
    const parser = createParser({ onEvent: ({ data }) => wire.read(data, reading) });
    const decoder = new TextDecoder();
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      if ((size += chunk.length) > MAX_RESPONSE_BYTES) return failed("The response was over 64 MB");
      chunks.push(chunk);
      if (response.ok) parser.feed(decoder.decode(chunk, { stream: true }));
    }
    const events = Buffer.concat(chunks);
    if (!response.ok) return failed(errorMessage(events.toString()));
    if (reading.error) return failed(reading.error);
    if (!reading.complete) return failed("The response stopped before its end");
    return { kind: "answered", status, tokens, events };
  } catch (error) {
    return failed(messageOf((Error.isError(error) && error.cause) || error));
  }
}

function send({ model, apiKey }: ModelAccess, { headers, body, signal }: DoorRequest): Promise<Response> {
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
    body: JSON.stringify(wire.pin(z.record(z.string(), z.unknown()).parse(body), model)),
    // A redirect would carry the key to another host.
    redirect: "error",
    signal,
  });
}

function errorMessage(body: string): string {
  try {
    return ErrorBody.parse(JSON.parse(body)).error.message;
  } catch {
    return body.slice(0, 300);
  }
}
