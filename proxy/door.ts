import { createServer, type IncomingHttpHeaders, type IncomingMessage, type Server } from "node:http";
import getRawBody from "raw-body";
import { LeaseLostError, messageOf } from "../queue/errors.ts";
import { bearerMatches } from "./bearer.ts";

/** The largest request that any provider takes. */
const MAX_BODY_BYTES = 32 * 2 ** 20;

export interface DoorRequest {
  headers: IncomingHttpHeaders;
  text: string;
  body: unknown;
  /** Aborts when the box hangs up. */
  signal: AbortSignal;
}

export interface DoorReply {
  status: number;
  contentType: string;
  body: string | Buffer;
}

export type Route = (request: DoorRequest) => Promise<DoorReply>;

export interface DoorOptions {
  bearerHash(): string | undefined;
  /** By path. Each needs the bearer. */
  routes: Record<string, Route>;
  /** Answers `/binding`. That is how a box learns its bearer, so only the first caller gets it, and only before any other call. */
  bind(): Promise<unknown>;
}

export function jsonReply(status: number, body: unknown): DoorReply {
  return { status, contentType: "application/json", body: JSON.stringify(body) };
}

/** An error in the shape that the providers' SDKs read. */
export function errorReply(status: number, message: string): DoorReply {
  return jsonReply(status, { type: "error", error: { type: "switchboard_error", message } });
}

/** All that one run's agent box can reach. The caller chooses the socket. */
export function createDoor(options: DoorOptions): Server {
  let isFirst = true;
  return createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const binds = isFirst && request.url === "/binding";
    isFirst = false;
    const hungUp = new AbortController();
    response.on("close", () => response.writableFinished || hungUp.abort());
    void (
      binds
        ? options.bind().then((binding) => jsonReply(200, binding))
        : answer(request, options, hungUp.signal)
    )
      // The box asks again when we hang up, and our successor will answer.
      .catch((error: unknown) =>
        error instanceof LeaseLostError ? undefined : errorReply(500, messageOf(error)),
      )
      .then((reply) => {
        if (!reply) return response.destroy();
        // Closing spares us the rest of a body that was refused unread.
        if (!request.complete) response.setHeader("connection", "close");
        return response.writeHead(reply.status, { "content-type": reply.contentType }).end(reply.body);
      });
  });
}

async function answer(
  request: IncomingMessage,
  options: DoorOptions,
  signal: AbortSignal,
): Promise<DoorReply> {
  const { headers, url = "" } = request;
  const offered = headers["x-api-key"] ?? headers.authorization?.replace(/^Bearer /, "");
  const hash = options.bearerHash();
  if (typeof offered !== "string" || !hash || !bearerMatches(offered, hash))
    return errorReply(401, "This is not the run's bearer.");
  const route = request.method === "POST" && Object.hasOwn(options.routes, url) && options.routes[url];
  if (!route) return errorReply(404, "The door has no such route.");

  let read: Pick<DoorRequest, "text" | "body">;
  try {
    const text = await getRawBody(request, {
      length: headers["content-length"],
      limit: MAX_BODY_BYTES,
      encoding: true,
    });
    read = { text, body: JSON.parse(text) };
  } catch (error) {
    return errorReply(error instanceof SyntaxError ? 400 : 413, messageOf(error));
  }
  return route({ headers, ...read, signal });
}
