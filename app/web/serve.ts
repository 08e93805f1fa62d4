import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Logger } from "pino";
import { SECOND } from "../../queue/clock.ts";
import { messageOf, SetupError } from "../../queue/errors.ts";
import { type Handler, sendText } from "./http.ts";

export interface WebServer extends AsyncDisposable {
  url: string;
}

/** `routes` are keyed by method and path, as in `GET /healthz`. */
export async function serve(
  routes: Record<string, Handler>,
  host: string,
  port: number,
  log: Logger,
): Promise<WebServer> {
  const server = createServer({ requestTimeout: 30 * SECOND }, (request, response) => {
    const handler = routes[`${request.method} ${request.url?.split("?")[0]}`];
    if (!handler) return sendText(response, 404, "Not found.");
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
    [Symbol.asyncDispose]: () => server[Symbol.asyncDispose](),
  };
}
