import { once } from "node:events";
import { createServer } from "node:http";

/** A stand-in's server, on loopback. What its handler throws goes into `faults`, which fail the test. */
export async function listen(faults, handle) {
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    handle(request, response).catch((error) => {
      if (error.code === "ECONNRESET") return;
      faults.push(`${request.method} ${request.url}: ${error.message}`);
      if (!response.headersSent) sendJson(response, 400, { message: "The stand-in failed." });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export function sendJson(response, status, body, headers = {}) {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** An error answer that the real service would give too. */
export class Refusal extends Error {
  status;

  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function found(value) {
  if (!value) throw new Refusal(404, "Not Found");
  return value;
}
