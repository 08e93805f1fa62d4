import { once } from "node:events";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { createEmulator } from "emulate";
import { listen, sendJson } from "./listen.ts";

/** The limits that Slack has and the emulator lacks. */
export function checkLimits({ text, blocks }) {
  const texts = blocks.flatMap((block) => block.elements ?? [block.text]).map((one) => one.text);
  if (blocks.length > 50 || text.length > 4000 || JSON.stringify(blocks).length > 13_000)
    throw new Error("msg_too_long");
  if (texts.some((one) => one.length === 0 || one.length > 3000)) throw new Error("invalid_blocks");
  if (blocks.some(({ elements = [], block_id = "" }) => elements.length > 10 || block_id.length > 255))
    throw new Error("invalid_blocks");
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await server[Symbol.asyncDispose]();
  return port;
}

/** `emulate`'s Slack, behind a front that checks limits and lets `trouble(method)` answer, wait, or "lose" the answer. */
export async function startSlack() {
  const port = await freePort();
  const emulator = await createEmulator({ service: "slack", port, hostname: "127.0.0.1" });
  const token = "xoxb-a-token-for-tests";
  const send = async (method, body, authorization = `Bearer ${token}`) =>
    (
      await fetch(`http://127.0.0.1:${port}/api/${method}`, {
        method: "POST",
        headers: { authorization },
        body,
      })
    ).json();
  const api = (method, fields = {}) => send(method, new URLSearchParams(fields));
  const faults = [];
  const front = await listen(faults, async (request, response) => {
    const method = request.url.slice(1);
    const body = new URLSearchParams(await text(request));
    slack.calls.push({ method, ...Object.fromEntries(body) });
    if (method.startsWith("chat."))
      checkLimits({ text: body.get("text"), blocks: JSON.parse(body.get("blocks")) });
    const trouble = await slack.trouble?.(method);
    if (trouble?.status) return sendJson(response, trouble.status, {}, trouble.headers);
    const answer = await send(method, body, request.headers.authorization);
    return trouble === "lose" ? response.destroy() : sendJson(response, 200, answer);
  });
  const slack = {
    env: { SLACK_BOT_TOKEN: token, SLACK_API_URL: front.url },
    calls: [],
    faults,
    trouble: undefined,
    api,
    newChannel: async (name) => (await api("conversations.create", { name })).channel.id,
    /** Oldest first. */
    messages: async (channel) => (await api("conversations.history", { channel })).messages.toReversed(),
    close: () => (front.close(), emulator.close()),
  };
  return slack;
}
