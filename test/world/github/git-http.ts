import { spawn } from "node:child_process";
import { buffer } from "node:stream/consumers";
import { GIT_ENV } from "./bare-repo.ts";
import { ourBot } from "./people.ts";

const SETTINGS = [
  ["http.receivepack", "true"],
  ["receive.hideRefs", "refs/pull"],
  ["receive.fsckObjects", "true"],
  ["uploadpack.allowAnySHA1InWant", "true"],
];

/** Git's smart HTTP, by git's own server, for tokens that cover the repository. */
export async function serveGit(github, repo, url, request, response) {
  const basic = /^Basic (.*)$/.exec(request.headers.authorization ?? "")?.[1] ?? "";
  const grant = github.grantOf(atob(basic).replace(/^x-access-token:/, ""));
  if (!grant) return void response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
  const isPush = url.href.includes("git-receive-pack");
  if (!repo || !grant.covers(repo)) return void response.writeHead(404).end();
  if (!grant.allows(isPush ? "contents:write" : "contents:read")) return void response.writeHead(403).end();

  const settings = SETTINGS.flatMap(([key, value]) => ["-c", `${key}=${value}`]);
  const backend = spawn("git", [...settings, "http-backend"], {
    env: {
      ...GIT_ENV,
      GIT_PROJECT_ROOT: github.dir,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: request.headers["git-protocol"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
    },
  });
  request.pipe(backend.stdin.on("error", () => {}));
  request.on("error", () => backend.kill());
  const output = await buffer(backend.stdout);
  if (isPush && request.method === "POST") repo.pushed(ourBot);

  const split = output.indexOf("\r\n\r\n");
  const { Status = "200", ...headers } = Object.fromEntries(
    output
      .toString("utf8", 0, split)
      .split("\r\n")
      .map((line) => line.split(": ")),
  );
  return () => response.writeHead(Number.parseInt(Status), headers).end(output.subarray(split + 4));
}
