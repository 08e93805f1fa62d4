import { Client, StreamableHTTPClientTransport, type Tool as McpTool } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { guardedFetch } from "../../../../proxy/guarded-fetch.ts";
import { SECOND } from "../../../../queue/clock.ts";
import type { McpServer } from "../../../config/reach.ts";
import type { RunContext } from "../../preset.ts";

const LOG_CHARS = 2000;

export interface Connection extends AsyncDisposable {
  client: Client;
  tools: McpTool[];
}

/** A connection for one run alone, so that no run sees what another left in a server. */
export async function connect(
  context: RunContext,
  name: string,
  server: McpServer,
  signal: AbortSignal,
): Promise<Connection> {
  await using parts = new AsyncDisposableStack();
  const transport = transportFor(context, name, server, parts);
  const client = parts.adopt(new Client({ name: "switchboard", version: "1" }), (open) => open.close());
  if (transport instanceof StreamableHTTPClientTransport)
    parts.defer(() =>
      Promise.race([
        transport.terminateSession().catch(() => {}),
        new Promise<void>((done) => context.clock.after(SECOND, done)),
      ]),
    );
  // A stdio server may have to be downloaded first.
  const options = { signal, timeout: Math.max(server.timeoutSeconds, 30) * SECOND };
  await client.connect(transport, options);
  const { tools } = await client.listTools(undefined, options);
  const open = parts.move();
  return { client, tools, [Symbol.asyncDispose]: () => open.disposeAsync() };
}

function transportFor(
  { env, log, network }: RunContext,
  name: string,
  server: McpServer,
  parts: AsyncDisposableStack,
) {
  const secret = (variable: string) => {
    const value = env(variable);
    if (!value) throw new Error(`The operator has not set ${variable}.`);
    return value;
  };
  if (server.url) {
    const url = new URL(server.url);
    const headers = {
      ...Object.fromEntries(
        Object.entries(server.headersEnv).map(([header, variable]) => [header, secret(variable)]),
      ),
      ...(server.tokenEnv && { authorization: `Bearer ${secret(server.tokenEnv)}` }),
    };
    const { fetch } = parts.use(guardedFetch({ ...network, allowPrivate: [url.host] }));
    // A redirect would take the headers along.
    return new StreamableHTTPClientTransport(url, {
      requestInit: { headers },
      fetch: (to, init) => fetch(to, { ...init, redirect: "error" }),
    });
  }
  // The SDK adds only such variables as PATH and HOME, so the server has none of our keys.
  const transport = new StdioClientTransport({
    command: server.command ?? "",
    args: server.args,
    env: {
      ...server.env,
      ...Object.fromEntries(server.secretEnv.map((variable) => [variable, secret(variable)])),
    },
    stderr: "pipe",
  });
  transport.stderr?.on("data", (chunk: Buffer) =>
    log.debug({ mcp: name }, chunk.toString().slice(0, LOG_CHARS)),
  );
  return transport;
}
