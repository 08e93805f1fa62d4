import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { inBox } from "../layout.ts";
import { WorkerSocket } from "../worker-socket.ts";

/** Long enough for another worker to take over. */
const WAIT_MS = 60_000;

/** Puts the worker's egress proxy on the box's loopback. Returns the variables that send programs to it. */
export async function openNetwork(): Promise<Record<string, string>> {
  const worker = new WorkerSocket(`${inBox.sockets}/net`);
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on("error", () => {});
    worker.persist(dial, AbortSignal.timeout(WAIT_MS)).then(
      (proxy) => {
        if (client.destroyed) return void proxy.destroy();
        proxy.on("error", () => client.destroy());
        client
          .on("close", () => proxy.destroy())
          .pipe(proxy)
          .pipe(client);
      },
      () => client.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const proxies = Object.entries({
    http_proxy: url,
    https_proxy: url,
    no_proxy: "localhost,127.0.0.1,::1,0.0.0.0,box",
  });
  return Object.fromEntries([
    ...proxies,
    ...proxies.map(([name, value]) => [name.toUpperCase(), value]),
    // Yarn reads none of the usual ones.
    ["YARN_HTTPS_PROXY", url],
    ["YARN_HTTP_PROXY", url],
  ]);
}

async function dial(path: string, signal: AbortSignal): Promise<Socket> {
  const socket = connect({ path, signal, allowHalfOpen: true });
  await once(socket, "connect");
  return socket;
}
