import { createServer, type IncomingHttpHeaders, type IncomingMessage, type Server } from "node:http";
import type { Readable } from "node:stream";
import getRawBody from "raw-body";
import { messageOf } from "../queue/errors.ts";
import { bearerMatches } from "./bearer.ts";

/** The largest request that any provider takes. */
const MAX_BODY_BYTES = 32 * 2 ** 20;

export interface DoorRequest {
  headers: IncomingHttpHeaders;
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
  bearerHash: string;
  /** POST routes, by path. Each needs the bearer. */
  routes: Record<string, Route>;
  /** What `GET /commands` streams. It is how the box learns its bearer, so only the first caller gets it. */
  commands: Readable;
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
  let commandsTaken = false;
  return createServer({ keepAliveTimeout: 0 }, (request, response) => {
    if (request.method === "GET" && request.url === "/commands" && !commandsTaken) {
      commandsTaken = true;
      options.commands.pipe(response);
      return;
    }
    const hungUp = new AbortController();
    response.on("close", () => response.writableFinished || hungUp.abort());
    void answer(request, options, hungUp.signal)
      .catch((error: unknown) => errorReply(500, messageOf(error)))
      .then(({ status, contentType, body }) => {
        // Closing spares us the rest of a body that was refused unread.
        if (!request.readableEnded) response.setHeader("connection", "close");
        response.writeHead(status, { "content-type": contentType }).end(body);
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
  if (typeof offered !== "string" || !bearerMatches(offered, options.bearerHash)) {
    return errorReply(401, "This is not the run's bearer.");
  }
  const route = request.method === "POST" && Object.hasOwn(options.routes, url) && options.routes[url];
  if (!route) return errorReply(404, "The door has no such route.");

  let body: unknown;
  try {
    const length = headers["content-length"];
    body = JSON.parse(await getRawBody(request, { length, limit: MAX_BODY_BYTES, encoding: true }));
  } catch (error) {
    return errorReply(error instanceof SyntaxError ? 400 : 413, messageOf(error));
  }
  return route({ headers, body, signal });
}
