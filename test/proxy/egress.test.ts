import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { connect as connectTls } from "node:tls";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { operator } from "../../app/config/fleet.ts";
import { policyFor } from "../../app/worker/fleet-access.ts";
import { AddressGuard } from "../../proxy/address-guard.ts";
import { Authority } from "../../proxy/egress/authority.ts";
import { Egress } from "../../proxy/egress/egress.ts";
import { decide } from "../../proxy/egress/policy.ts";

const registry = (url, authorization) => ({ url: new URL(url), authorization });
const policy = {
  hosts: ["*.example.com"],
  places: [new URL("https://shared.test/ours/")],
  registries: [
    registry("https://pkg.corp.test/npm", "npm"),
    registry("https://pkg.corp.test/npm/@team/", "team"),
  ],
};

describe("the policy", () => {
  test.each([
    ["GET", "https://a.example.com/x", {}, "allowed"],
    ["HEAD", "http://a.example.com/x", {}, "allowed"],
    ["POST", "https://a.example.com/o/r.git/git-upload-pack", {}, "allowed"],
    ["POST", "https://a.example.com/-/npm/v1/security/advisories/bulk", {}, "allowed"],
    ["POST", "https://a.example.com/o/r.git/git-receive-pack", {}, "upload"],
    ["POST", "https://a.example.com/upload;/git-upload-pack", {}, "upload"],
    ["POST", "https://a.example.com/upload?/git-upload-pack", {}, "upload"],
    ["PUT", "https://pkg.corp.test/npm/x", {}, "upload"],
    ["DELETE", "https://pkg.corp.test/npm/x", {}, "upload"],
    ["GET", "https://a.example.com/x", { "content-length": "5" }, "upload"],
    ["GET", "https://a.example.com/x", { "transfer-encoding": "chunked" }, "upload"],
    ["GET", "https://shared.test/ours/x", {}, "allowed"],
    ["GET", "https://shared.test/theirs/x", {}, "unlisted"],
    ["GET", "https://example.com.evil.test/", {}, "unlisted"],
    ["GET", "https://pkg.corp.test:8443/npm/x", {}, "unlisted"],
  ])("%s %s %j is %s", (method, url, headers, kind) => {
    expect(decide(policy, method, new URL(url), headers).kind).toBe(kind);
  });

  test.each([
    ["https://pkg.corp.test/npm/@scope%2fname", "npm"],
    ["https://PKG.corp.test./npm", "npm"],
    ["https://pkg.corp.test/npm/@team/x", "team"],
    ["https://pkg.corp.test/npm/api/npm/repo/%61uth/scope", undefined],
    ["https://pkg.corp.test/npm-admin", undefined],
    ["https://pkg.corp.test/npm/../admin", undefined],
    ["https://pkg.corp.test/npm/..%2fadmin", undefined],
    ["http://pkg.corp.test:443/npm/x", undefined],
    ["https://a.example.com/npm/x", undefined],
  ])("%s gets the credentials of %s, and never the box's own", (url, authorization) => {
    const given = {
      accept: "*/*",
      authorization: "mine",
      cookie: "mine",
      host: "other",
      "x-http-method-override": "PUT",
    };
    expect(decide(policy, "GET", new URL(url), given).headers).toEqual({ accept: "*/*", authorization });
  });

  test("no path with credentials leads out of the registry, however often it is decoded", () => {
    const piece = fc.constantFrom("/", ".", "..", "%2e", "%2E", "%2f", "%252e", "%5c", "\\", "npm", "x");
    const staysInside = (pieces) => {
      const url = new URL(`https://pkg.corp.test/npm/${pieces.join("")}`);
      if (!decide(policy, "GET", url, {}).headers.authorization) return;
      expect(new URL(decodeURIComponent(decodeURIComponent(url.pathname)), url).pathname).toMatch(
        /^\/npm(\/|$)/,
      );
    };
    return fc.assert(fc.property(fc.array(piece), staysInside), { seed: 7, numRuns: 500 });
  });

  test.each([
    [undefined, true, 1],
    [undefined, false, 0],
    [["Acme/*"], false, 1],
    [["other/*"], true, 0],
    [[], true, 0],
  ])(
    "a registry for %j, in a repository whose privacy is %s, is offered %d times",
    (repositories, isPrivate, count) => {
      const egress = operator.egress.parse({
        registries: [{ url: "https://pkg.corp.test", secretEnv: "T", repositories }],
      });
      expect(
        policyFor({ owner: "acme", name: "shop", private: isPrivate }, egress, ["t"]).registries,
      ).toHaveLength(count);
    },
  );
});

describe("the proxy", () => {
  // No name is looked up, and whatever is dialled, the connection goes to `origin`.
  const addresses = {
    "good.example.com": ["93.184.215.14"],
    "inner.example.com": ["93.184.215.14", "10.0.0.1"],
    "link.example.com": ["169.254.0.9"],
  };
  const [dialled, refused] = [[], []];
  const origin = createServer((incoming, response) => {
    void text(incoming).then((body) =>
      response.setHeader("set-cookie", "a=b").end(`${incoming.headers.host} ${incoming.url}${body}`),
    );
  });
  let egress, proxy, ca;

  beforeAll(async () => {
    const guard = new AddressGuard({
      resolve: async (host) => addresses[host],
      dial: async (checked) => dialled.push(...checked) && connect(origin.address().port, "127.0.0.1"),
    });
    const identity = await Authority.generate();
    ca = identity.cert;
    egress = new Egress(new Authority(identity), guard);
    proxy = egress.serve(policy, (host) => refused.push(host));
    await Promise.all([origin, proxy].map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
  });
  beforeEach(() => void (dialled.length = refused.length = 0));
  afterAll(() => {
    egress[Symbol.dispose]();
    for (const server of [origin, proxy]) server.close().closeAllConnections();
  });

  const toProxy = (options) =>
    request({ host: "127.0.0.1", port: proxy.address().port, agent: false, ...options }).end();
  const answerTo = async (sent) => {
    const [response] = await once(sent, "response");
    return [response.statusCode, await text(response), response.headers["set-cookie"]];
  };
  const tunnel = (path) => once(toProxy({ method: "CONNECT", path }), "connect");
  const over = (socket, options) => answerTo(request({ createConnection: () => socket, ...options }).end());

  test("it dials the address that it checked, and asks for the host that it allowed", async () => {
    const [, socket] = await tunnel("good.example.com:80");
    expect(await over(socket, { path: "//evil.test/x?y", headers: { host: "evil.test" } })).toEqual([
      200,
      "good.example.com //evil.test/x?y",
      undefined,
    ]);
    expect(dialled).toEqual(["93.184.215.14"]);
  });

  test.each(["inner.example.com", "link.example.com", "unlisted.test"])(
    "%s is refused and reported, and nothing is dialled",
    async (host) => {
      expect(await answerTo(toProxy({ path: `http://${host}/` }))).toEqual([
        403,
        expect.stringContaining("egress.allow"),
        undefined,
      ]);
      expect([dialled, refused]).toEqual([[], [host]]);
    },
  );

  test("no tunnel is opened to a host that is not listed", async () => {
    const [{ statusCode }, socket] = await tunnel("unlisted.test:443");
    socket.destroy();
    expect([statusCode, dialled, refused]).toEqual([403, [], ["unlisted.test"]]);
  });

  test("it ends TLS with a certificate for the host, and so can refuse an upload", async () => {
    const [, socket] = await tunnel("good.example.com:443");
    const secure = connectTls({ socket, ca, servername: "good.example.com" });
    expect(await over(secure, { method: "PUT" })).toEqual([
      403,
      expect.stringContaining("not upload"),
      undefined,
    ]);
    expect(dialled).toEqual([]);
  });

  test("git's fetch gets its body through", async () => {
    const sent = request({
      host: "127.0.0.1",
      port: proxy.address().port,
      agent: false,
      method: "POST",
      path: "http://good.example.com/r/git-upload-pack",
    });
    expect(await answerTo(sent.end(" want"))).toEqual([
      200,
      "good.example.com /r/git-upload-pack want",
      undefined,
    ]);
  });

  test("what is not a proxy's business is refused", async () => {
    for (const path of ["/", "file:///etc/passwd"]) expect((await answerTo(toProxy({ path })))[0]).toBe(400);
  });
});
