import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { SECOND } from "../../queue/clock.ts";
import { messageOf, SetupError } from "../../queue/errors.ts";
import { type Handler, sendText } from "./http.ts";

export interface WebServer extends AsyncDisposable {
  url: string;
  /** From now on, requests go to `handler`. */
  answerWith(handler: Handler): void;
}

/** Answers 503 with `text`. */
export const unavailable =
  (text: string): Handler =>
  (_, response) =>
    sendText(response, 503, text);

/** `routes` are keyed by method and path, as in `GET /healthz`. */
export function routeBy(routes: Record<string, Handler>, otherwise?: Handler): Handler {
  return (request, response) => {
    const handler = routes[`${request.method} ${request.url?.split("?")[0]}`] ?? otherwise;
    return handler ? handler(request, response) : sendText(response, 404, "Not found.");
  };
}

export async function serve(host: string, port: number, log: Logger): Promise<WebServer> {
  let handler = unavailable("Switchboard is starting.");
  const server = createServer({ requestTimeout: 30 * SECOND }, (request, response) => {
    void (async () => handler(request, response))().catch((error: unknown) => {
      log.error({ err: error }, "A request failed");
      if (response.headersSent) response.destroy();
      else sendText(response, 500, "Something went wrong.");
    });
  });
  await once(server.listen(port, host), "listening").catch((error: unknown) => {
    throw new SetupError(`Cannot listen: ${messageOf(error)}. Check HOST and PORT.`);
  });
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`,
    answerWith: (next) => void (handler = next),
    async [Symbol.asyncDispose]() {
      // Deliveries get a moment to finish. A run's event stream never would.
      const cut = setTimeout(() => server.closeAllConnections(), SECOND);
      await server[Symbol.asyncDispose]();
      clearTimeout(cut);
    },
  };
}
