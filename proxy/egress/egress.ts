import { once } from "node:events";
import http, { type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { type Duplex, PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { TLSSocket } from "node:tls";
import type { Agent } from "undici";
import { MINUTE } from "../../queue/clock.ts";
import { messageOf } from "../../queue/errors.ts";
import { type AddressGuard, AddressRefusedError } from "../address-guard.ts";
import { plainHost, portOf } from "../hosts.ts";
import type { Authority } from "./authority.ts";
import { decide, mayTunnel, type Policy } from "./policy.ts";

const TLS_HANDSHAKE = 0x16;
const MOST_CONNECTIONS = 256;
const IDLE_MS = 5 * MINUTE;
const WITHHELD =
  /^(connection|keep-alive|transfer-encoding|upgrade|proxy-.+|set-cookie|alt-svc|authorization)$/;

const unlisted = (url: URL) =>
  `Switchboard does not let this box reach ${url.host}. The operator can add it to egress.allow.`;

/** The proxy through which work boxes download. It reads every request, so it ends their TLS itself. */
export class Egress implements Disposable {
  readonly #authority: Authority;
  readonly #guard: AddressGuard;
  #agent: Promise<Agent> | undefined;

  constructor(authority: Authority, guard: AddressGuard) {
    this.#authority = authority;
    this.#guard = guard;
  }

  /** A proxy for one box. `onRefused` hears of each host that it may not reach. */
  serve(policy: Policy, onRefused: (host: string) => void): http.Server {
    const origins = new WeakMap<Duplex, string>();
    const answer = (request: IncomingMessage, response: ServerResponse) => {
      const origin = origins.get(request.socket);
      // In a tunnel the host is the one that was asked for first, whatever the request says.
      const url = URL.parse(origin ? `${origin}/${request.url?.replace(/^\//, "")}` : (request.url ?? ""));
      if (!url || !/^https?:$/.test(url.protocol)) return refuse(response, 400, "This is an HTTP proxy.");
      const decision = decide(policy, request.method ?? "", url, request.headers);
      if (decision.kind === "upload")
        return refuse(response, 403, "Switchboard lets this box download, and not upload.");
      const forwarded =
        decision.kind === "allowed"
          ? this.#forward(url, decision.headers, request, response)
          : Promise.reject(new AddressRefusedError(url.host));
      forwarded.catch((error: unknown) => {
        if (response.headersSent) return void response.destroy();
        if (!(error instanceof AddressRefusedError))
          return refuse(response, 502, `Cannot reach ${url.host}: ${messageOf(error)}`);
        onRefused(url.host);
        refuse(response, 403, unlisted(url));
      });
    };

    const server = http.createServer(answer).setTimeout(IDLE_MS);
    const inTunnels = http.createServer(answer).setTimeout(IDLE_MS);
    server.maxConnections = MOST_CONNECTIONS;
    return server.on("connect", (request, socket, head) => {
      socket.on("error", () => {});
      const url = URL.parse(`https://${request.url}`);
      if (!url) return void socket.end("HTTP/1.1 400 Bad Request\r\n\r\n");
      if (!mayTunnel(policy, url)) {
        onRefused(url.host);
        return void socket.end(
          `HTTP/1.1 403 ${unlisted(url)}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`,
        );
      }
      this.#enter(url, socket, head).then(
        (inner) => {
          origins.set(
            inner,
            `${inner instanceof TLSSocket ? "https" : "http"}://${url.hostname}:${portOf(url)}`,
          );
          inTunnels.emit("connection", inner);
          inner.resume();
        },
        () => socket.destroy(),
      );
    });
  }

  /** The inside of a tunnel. Some clients open one for plain HTTP too. */
  async #enter(url: URL, socket: Duplex, head: Buffer): Promise<Duplex> {
    const secureContext = await this.#authority.contextFor(plainHost(url.hostname));
    socket.write("HTTP/1.1 200 Connection Established\r\n\r\n");
    if (head.length === 0) await once(socket, "readable", { signal: AbortSignal.timeout(MINUTE) });
    const first = Buffer.concat([head, socket.read() ?? Buffer.alloc(0)]);
    if (first.length === 0) throw new Error("The box hung up.");
    socket.unshift(first);
    return first[0] === TLS_HANDSHAKE
      ? new TLSSocket(socket, { isServer: true, secureContext }).on("error", () => socket.destroy())
      : socket;
  }

  async #forward(
    url: URL,
    headers: IncomingHttpHeaders,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<void> {
    const hungUp = new AbortController();
    response.on("close", () => response.writableFinished || hungUp.abort());
    this.#agent ??= import("../guarded-fetch.ts").then(({ guardedAgent }) => guardedAgent(this.#guard));
    const answer = await (
      await this.#agent
    ).request({
      origin: url.origin,
      path: url.pathname + url.search,
      method: request.method ?? "GET",
      headers,
      // Not the request itself, which a failure would destroy before we have answered it.
      body: request.method === "POST" ? request.pipe(new PassThrough()) : undefined,
      signal: hungUp.signal,
    });
    response.writeHead(
      answer.statusCode,
      Object.fromEntries(Object.entries(answer.headers).filter(([name]) => !WITHHELD.test(name))),
    );
    await pipeline(answer.body, response);
  }

  [Symbol.dispose](): void {
    void this.#agent?.then((agent) => agent.destroy());
  }
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  // npm prints the `error` of a JSON body.
  response
    .writeHead(status, { "content-type": "application/json", connection: "close" })
    .end(JSON.stringify({ error: reason }));
}
