import type { IncomingMessage, ServerResponse } from "node:http";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";

export type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void> | void;

export function sendText(response: ServerResponse, status: number, text: string): void {
  const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
  response.writeHead(status, headers).end(`${text}\n`);
}

export const asHandler = (site: Hono): Handler =>
  getRequestListener(site.fetch, { overrideGlobalObjects: false });
