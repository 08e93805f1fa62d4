import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { connect, isIP, isIPv6, type Socket } from "node:net";
import { connect as connectTls } from "node:tls";
import ipaddr from "ipaddr.js";
import { isListed, plainHost, portOf } from "./hosts.ts";

/** The operator's own proxy, as `HTTPS_PROXY` and `NO_PROXY` give it. */
export interface Upstream {
  url: string;
  noProxy?: string;
}

export interface GuardOptions {
  /** Hosts (see `HostPattern`) that may have any address. */
  allowPrivate?: readonly string[];
  upstream?: Upstream;
  resolve?: (host: string) => Promise<string[]>;
  /** Connects to the first of `addresses` that answers. It must not look `host` up again. */
  dial?: (addresses: string[], port: number, signal: AbortSignal, host: string) => Promise<Socket>;
}

export class AddressRefusedError extends Error {
  readonly host: string;

  constructor(host: string) {
    super(`${host} is not on the public internet.`);
    this.host = host;
  }
}

const GLOBAL_V6 = ipaddr.parseCIDR("2000::/3");
const NAT64 = ipaddr.parseCIDR("64:ff9b::/96");
/** Azure serves its machines' secrets at this address, which is outside every reserved range. */
const AZURE_HOST = "168.63.129.16";

export function isPublicAddress(address: string): boolean {
  if (!isIP(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === "ipv4") return parsed.range() === "unicast" && parsed.toString() !== AZURE_HOST;
  // On a network with only IPv6, every IPv4 host has one of these.
  if (parsed.match(NAT64)) return isPublicAddress(parsed.toByteArray().slice(12).join("."));
  return parsed.range() === "unicast" && parsed.match(GLOBAL_V6);
}

/** The one way out to a host that a model or a box has named. */
export class AddressGuard {
  readonly #options: GuardOptions;
  readonly #resolve: NonNullable<GuardOptions["resolve"]>;
  readonly #dial: NonNullable<GuardOptions["dial"]>;

  constructor(options: GuardOptions = {}) {
    this.#options = options;
    this.#resolve = options.resolve ?? resolveName;
    this.#dial = options.dial ?? dialAddresses;
  }

  /**
   * A TCP connection to an address that was checked, or `AddressRefusedError`. `signal` covers the connecting only.
   * An upstream proxy is given the name, since its rules go by name and it may be the only one who can resolve it.
   */
  async connect(rawHost: string, port: number, signal: AbortSignal): Promise<Socket> {
    const host = plainHost(rawHost);
    if (!isIP(host) && !/^[\w.-]+$/.test(host)) throw new AddressRefusedError(JSON.stringify(rawHost));
    const proxy = this.#proxyFor(host, port);
    const addresses = await this.#addressesOf(host).catch((error: unknown) => {
      if (proxy) return [];
      throw error;
    });
    const isPublic = addresses.length > 0 ? addresses.every(isPublicAddress) : !looksInternal(host);
    if (!isPublic && !isListed(this.#options.allowPrivate ?? [], host, port))
      throw new AddressRefusedError(host);
    signal.throwIfAborted();
    return proxy ? this.#tunnel(proxy, host, port, signal) : this.#dial(addresses, port, signal, host);
  }

  async #addressesOf(host: string): Promise<string[]> {
    return isIP(host) ? [host] : this.#resolve(host);
  }

  #proxyFor(host: string, port: number): URL | undefined {
    const { url, noProxy = "" } = this.#options.upstream ?? {};
    if (!url) return undefined;
    const direct = noProxy.split(/[\s,]+/).some((entry) => {
      const name = entry.replace(/^\*?\./, "");
      if (!ipaddr.isValidCIDR(entry)) return isListed([name, `*.${name}`, `[${name}]`], host, port);
      return (
        isIP(host) > 0 && ipaddr.subnetMatch(ipaddr.parse(host), { in: ipaddr.parseCIDR(entry) }) === "in"
      );
    });
    return direct ? undefined : new URL(url.includes("://") ? url : `http://${url}`);
  }

  async #tunnel(proxy: URL, host: string, port: number, signal: AbortSignal): Promise<Socket> {
    const name = plainHost(proxy.hostname);
    const tcp = await this.#dial(await this.#addressesOf(name), portOf(proxy), signal, name);
    const toProxy =
      proxy.protocol === "https:"
        ? connectTls({ socket: tcp, host: name, servername: isIP(name) ? undefined : name })
        : tcp;
    const path = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
    const auth = proxy.username ? decodeURIComponent(`${proxy.username}:${proxy.password}`) : undefined;
    const headers = {
      host: path,
      ...(auth && { "proxy-authorization": `Basic ${Buffer.from(auth).toString("base64")}` }),
    };
    try {
      const asked = request({ method: "CONNECT", path, headers, createConnection: () => toProxy });
      asked.on("error", () => {}).end();
      const [response, socket, head] = (await once(asked, "connect", { signal })) as [
        IncomingMessage,
        Socket,
        Buffer,
      ];
      if (response.statusCode !== 200)
        throw new Error(`The upstream proxy answered ${response.statusCode} for ${path}.`);
      socket.unshift(head);
      return socket;
    } catch (error) {
      toProxy.destroy();
      throw error;
    }
  }
}

/** For a name that only the upstream proxy can resolve. */
function looksInternal(host: string): boolean {
  return !host.includes(".") || /\.(internal|local|localhost|localdomain|lan|corp|home|arpa|svc)$/.test(host);
}

async function resolveName(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

async function dialAddresses(
  addresses: string[],
  port: number,
  signal: AbortSignal,
  host: string,
): Promise<Socket> {
  const known = addresses.map((address) => ({ address, family: isIP(address) }));
  // Node races the addresses of a name, so we give it the name and answer the look-up ourselves.
  const socket = connect({
    host,
    port,
    noDelay: true,
    autoSelectFamily: true,
    lookup: (_host, _options, answer) => queueMicrotask(() => answer(null, known)),
  });
  try {
    await once(socket, "connect", { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    throw error;
  }
}
