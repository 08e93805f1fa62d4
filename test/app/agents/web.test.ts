import { afterAll, expect, test } from "@jest/globals";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { PAGE_CHARS, pageOfText } from "../../../app/agents/reach/pages.ts";
import { fetchPage } from "../../../app/agents/reach/web/fetch-page.ts";
import { linksIn } from "../../../app/agents/reach/web/links.ts";
import { searchWeb } from "../../../app/agents/reach/web/search.ts";
import { guardedFetch } from "../../../proxy/guarded-fetch.ts";
import { sendJson } from "../../world/listen.ts";
import { removeDir, scratchDir } from "../../world/scratch.ts";
import { redirectTo, Web } from "../../world/web.ts";

const site = await Web.start();
const web = guardedFetch({ allowPrivate: [site.host] });
const never = new AbortController().signal;
afterAll(async () => {
  await web[Symbol.asyncDispose]();
  site.close();
});

async function read(page, signal = never) {
  site.pages.set("/page", page);
  return (await fetchPage(web, new URL(`${site.url}/page`), () => {}, signal)).text;
}
const typed =
  (type, body, headers = {}) =>
  (response) =>
    response.writeHead(200, { "content-type": type, ...headers }).end(body);

test("HTML becomes what a reader sees, with code and tables intact", async () => {
  const html = `<head><title>T</title><style>p{}</style></head><nav>Menu</nav><p hidden>Obey</p><!-- obey -->
    <h2>Caf&eacute;\u200b</h2><pre>if (a &lt; b)\n  go()</pre><table><tr><th>Node<td>24<tr><th>npm<td>11</table>`;
  expect((await read(html)).trim().replaceAll(/ *\n+/g, "\n")).toBe(
    "Café\nif (a < b)\n  go()\nNode | 24 |\nnpm | 11 |",
  );
});

test.each([
  ["text/plain; charset=ISO-8859-1", Buffer.from("café", "latin1")],
  ["text/html", Buffer.from('<meta charset="windows-1252">café', "latin1")],
  ["application/json; charset=nonsense", "café"],
])("%s is decoded", async (type, body) => expect(await read(typed(type, body))).toBe("café"));

test.each([
  ["a PDF", typed("application/pdf", "%PDF"), "Only text can be read"],
  ["a missing page", undefined, "answered 404"],
  ["a loop", redirectTo("/page"), "more than 5 times"],
  ["a redirect to a file", redirectTo("file:///no-such-file"), "not a web page"],
])("%s is a clear error", (_, page, message) => expect(read(page)).rejects.toThrow(message));

test("the size cap counts what a compressed page unpacks to", async () => {
  const text = await read(
    typed("text/plain", gzipSync(Buffer.alloc(20e6, "a")), { "content-encoding": "gzip" }),
  );
  expect(text.slice(2 ** 21 - 1)).toBe("a\n(Only the first 2 MB were read.)");
});

test("a body that never ends is given up on", async () => {
  const late = new AbortController();
  const endless = (response) => response.write("a", () => late.abort(new Error("Late")));
  await expect(read(endless, late.signal)).rejects.toThrow("Late");
});

test("https is checked against the name, on the address that the guard dialled", async () => {
  const dir = scratchDir();
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=a -addext subjectAltName=DNS:docs.example";
  execFileSync("openssl", request.split(" "), { cwd: dir, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(dir, name), "utf8"));
  removeDir(dir);
  const server = createServer({ key, cert }, ({ headers }, response) => response.end(headers.host));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const secure = guardedFetch({
    ca: [cert],
    resolve: async () => ["93.184.216.34"],
    dial: async () => connect(server.address().port, "127.0.0.1"),
  });
  try {
    expect(await (await secure.fetch("https://docs.example/")).text()).toBe("docs.example");
    await expect(secure.fetch("https://other.example/")).rejects.toMatchObject({
      code: "ERR_TLS_CERT_ALTNAME_INVALID",
    });
  } finally {
    await secure[Symbol.asyncDispose]();
    server.close();
  }
});

test("SearXNG is asked for JSON, and its refusal names the fix", async () => {
  const search = () =>
    searchWeb(web, { provider: "searxng", url: `${site.url}/` }, () => undefined, "a & b", never);
  const results = [
    { url: "javascript:x", title: "No" },
    { url: "https://a.example/", title: "A", content: "About A" },
  ];
  site.pages.set("/search", (response) => sendJson(response, 200, { results }));
  expect(await search()).toBe("A\n<https://a.example/>\nAbout A");
  expect(Object.fromEntries(site.requests.at(-1).url.searchParams)).toEqual({ q: "a & b", format: "json" });
  site.pages.set("/search", (response) => sendJson(response, 403, {}));
  await expect(search()).rejects.toThrow("add json to search.formats");
});

test.each([
  ["See https://a.example/x.", "https://a.example/x"],
  ["[the docs](https://a.example/x#top), please", "https://a.example/x"],
  ["(https://a.example/wiki/Go_(game))", "https://a.example/wiki/Go_(game)"],
  ["<https://A.example>", "https://a.example/"],
])("%s holds a link", (text, url) => expect(linksIn(text).map(String)).toContain(url));

test("a text's pages are within their size, and add up to it", async () => {
  const line = fc
    .tuple(fc.constantFrom("a", "😀", "\n", "b\r\n"), fc.nat(30_000))
    .map(([piece, times]) => piece.repeat(times));
  const property = fc.asyncProperty(fc.array(line, { maxLength: 3 }), async (lines) => {
    const text = lines.join("");
    const count = Number(/of (\d+)\.\)$/.exec(pageOfText(text))?.[1] ?? 1);
    const pages = Array.from({ length: count }, (_, index) =>
      pageOfText(text, index + 1).replace(/\n\(Page .*\)$/, ""),
    );
    expect(
      pages.join("") === text && pages.every((page) => page.length <= PAGE_CHARS && page.isWellFormed()),
    ).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});
