import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { stringify } from "yaml";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { MODEL_KEY } from "../world/model/model.ts";
import { steps } from "../world/model/scripts.ts";
import { removeDir, scratchDir } from "../world/scratch.ts";
import { Web } from "../world/web.ts";

const EVERYTHING = join(
  import.meta.dirname,
  "../../node_modules/@modelcontextprotocol/server-everything/dist/index.js",
);
const TOKEN = "mcp-token-0123456789";
const dir = scratchDir();
const pidFile = join(dir, "pid");
const serverPid = () => Number(readFileSync(pidFile, "utf8"));

// Given a port, the real server would listen on every interface. So it gets a socket, and a front on loopback.
const socketPath = join(dir, "mcp.sock");
const front = await Web.start();
front.pages.set("/mcp", (response, asked) => {
  const onward = request(
    { socketPath, path: "/mcp", method: asked.method, headers: asked.headers },
    (answer) => pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
  );
  pipeline(asked, onward, () => {});
});
let httpServer;
beforeAll(async () => {
  httpServer = spawn(process.execPath, [EVERYTHING, "streamableHttp"], {
    env: { PORT: socketPath },
    stdio: "ignore",
  });
  await eventually(
    () => existsSync(socketPath),
    () => "The MCP server listens.",
  );
});
afterAll(async () => {
  front.close();
  httpServer.kill("SIGKILL");
  await once(httpServer, "exit");
  removeDir(dir);
});

const local = {
  command: "sh",
  args: ["-c", 'echo $$ > "$0"; exec "$@"', pidFile, process.execPath, EVERYTHING],
};
const world = useWorld({
  env: { MCP_TOKEN: TOKEN },
  config: {
    mcp: {
      local: { ...local, secretEnv: ["MCP_TOKEN"], description: "Does sums." },
      remote: { url: `${front.url}/mcp`, tokenEnv: "MCP_TOKEN", tools: ["echo"], public: true },
      dead: { command: join(dir, "not-there") },
      elsewhere: { ...local, repositories: ["other/*"] },
    },
  },
});

const call = (server, tool, args?) => ({ name: "mcp_call", args: { server, tool, arguments: args } });
/** Without the tags that mark a server's words as data. */
const results = () =>
  world.model.calls
    .at(-1)
    .results.map(({ text }) => text.replace(/^<message mcp="\w+">\n([^]*)\n<\/message>$/, "$1"));

async function ask(servers, fields = {}, agent = "general") {
  const repo = world.github.createRepo({
    ".github/switchboard.yml": stringify({ mcp: { general: servers } }),
  });
  const issue = Object.assign(repo, fields).openIssue({ body: `@switchboard agent:${agent} look` });
  await world.idle();
  return issue;
}

test("a stdio server's read-only tools are relayed, its secret is not, and its death costs one call", async () => {
  world.model.script = steps(
    { calls: [{ name: "mcp_tools", args: { server: "local" } }] },
    {
      calls: [
        call("local", "get-sum", { a: 2, b: 3 }),
        call("local", "get-env"),
        call("local", "toggle-simulated-logging"),
        call("local", "echo", { message: "a".repeat(100_000) }),
        call("local", "get-sum", { a: "two" }),
        call("local", "get-tiny-image"),
      ],
    },
    async () => {
      const pid = serverPid();
      process.kill(pid, "SIGKILL");
      await eventually(
        () => !existsSync(`/proc/${pid}`),
        () => "The server died.",
      );
      return { calls: [call("local", "echo", { message: "lost" })] };
    },
    { calls: [call("local", "echo", { message: "back" })] },
    "Done.",
  );
  const issue = await ask(["local"]);

  const [listing, sum, environment, writing, long, wrong, image, lost, back] = results();
  expect(world.model.calls[0].prompt).toContain("- local: Does sums.");
  expect(listing).toMatch(/"name":"get-sum".*"required":\["a","b"\]/);
  expect(listing).not.toContain("toggle-");
  expect(world.model.calls.at(-1).results[1].text).toMatch(/^<message mcp="local">/);
  expect(sum).toContain("is 5");
  expect(JSON.parse(environment)).toMatchObject({ MCP_TOKEN: "[redacted]" });
  expect(environment).not.toMatch(/LOCAL_API_KEY|PRIVATE_KEY|WEBHOOK_SECRET|REDIS/);
  expect(writing).toMatch(/^Refused/);
  expect(long).toMatch(/^Echo: a{47994}\n\(52006 more characters/);
  expect(image).toContain("(An image follows.)");
  expect(wrong).toMatch(/invalid/i);
  expect([lost, back]).toEqual([expect.stringMatching(/^The MCP server local failed/), "Echo: back"]);
  expect(issue.answers).toEqual([expect.stringMatching(/^Done\./)]);
  expect(JSON.stringify(world.model.calls.map(({ body }) => body))).not.toMatch(
    new RegExp(`${TOKEN}|${MODEL_KEY}`),
  );
  await eventually(
    () => !existsSync(`/proc/${serverPid()}`),
    () => "The server ended with the run.",
  );
});

test("an HTTP server gets its token, and a server that cannot start or was not offered is a tool error", async () => {
  const calls = ["remote", "dead", "elsewhere", "local"].map((server) =>
    call(server, "echo", { message: "hi" }),
  );
  world.model.script = steps({ calls: [...calls, call("remote", "get-env")] }, "Done.");
  const issue = await ask(["remote", "dead", "elsewhere"]);

  expect(results()).toEqual([
    "Echo: hi",
    expect.stringMatching(/^The MCP server dead failed.*ENOENT/),
    "Refused: The operator does not offer it to this repository.",
    "Refused: This run's servers are remote, dead, elsewhere.",
    expect.stringMatching(/^Refused: remote has no tool get-env/),
  ]);
  expect(new Set(front.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Bearer ${TOKEN}`]),
  );
  expect(issue.answers).toEqual([expect.stringMatching(/^Done\./)]);
});

test("a public repository has only the servers that are offered to the public", async () => {
  world.model.script = steps(
    { calls: ["remote", "local"].map((server) => call(server, "echo", { message: "hi" })) },
    "Done.",
  );
  await ask(["remote", "local"], { private: false });
  expect(results()).toEqual(["Echo: hi", "Refused: The operator does not offer it to public repositories."]);
});

test("an agent that the repository gave no server has no MCP tools", async () => {
  world.model.script = () => "Done.";
  await ask(["local"], {}, "research");
  expect(world.model.calls[0].tools.filter((name) => name.startsWith("mcp"))).toEqual([]);
});
