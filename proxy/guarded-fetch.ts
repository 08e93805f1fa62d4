import type { Socket } from "node:net";
import { callbackify, promisify } from "node:util";
import { Agent, buildConnector, fetch as undiciFetch } from "undici";
import { SECOND } from "../queue/clock.ts";
import { AddressGuard, type GuardOptions } from "./address-guard.ts";

const CONNECT_MS = 10 * SECOND;

type Connect = (target: buildConnector.Options, done: (error: Error | null, socket: Socket) => void) => void;

export interface GuardedFetch extends AsyncDisposable {
  fetch(this: void, url: string | URL, init?: RequestInit): Promise<Response>;
}

/** A pool of connections that the address guard makes. `ca` replaces the usual certificate authorities. */
export function guardedAgent(guard: AddressGuard, ca?: string[]): Agent {
  const secure = promisify<buildConnector.Options, Socket>(buildConnector({ ca }) as Connect);
  async function open(target: buildConnector.Options): Promise<Socket> {
    const isTls = target.protocol === "https:";
    const port = Number(target.port) || (isTls ? 443 : 80);
    const socket = await guard.connect(target.hostname, port, AbortSignal.timeout(CONNECT_MS));
    return isTls ? secure({ ...target, httpSocket: socket }) : socket;
  }
  return new Agent({ connect: callbackify(open) as unknown as buildConnector.connector });
}

export function guardedFetch({ ca, ...options }: GuardOptions & { ca?: string[] }): GuardedFetch {
  const dispatcher = guardedAgent(new AddressGuard(options), ca);
  // Node's types describe another release of the same library.
  const send = undiciFetch as unknown as (url: string | URL, init: object) => Promise<Response>;
  return {
    fetch: (url, init) =>
      send(url, { ...init, dispatcher }).catch((error: Error) => {
        // The error itself says no more than "fetch failed".
        throw error.cause ?? error;
      }),
    [Symbol.asyncDispose]: () => dispatcher.destroy(),
  };
}
