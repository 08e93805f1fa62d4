import { afterAll, beforeEach, expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { sendJson } from "../world/listen.ts";
import { held, steps, take, use } from "../world/model/scripts.ts";
import { redirectTo, Web } from "../world/web.ts";

const KEY = "brave-key-0123456789";
// All three are on loopback. The operator opens two of them, and lets every agent fetch from one.
const [site, docs, inside] = await Promise.all([Web.start(), Web.start(), Web.start()]);
const world = useWorld({
  env: { BRAVE_API_KEY: KEY },
  config: {
    search: { provider: "brave", url: site.url },
    fetch: { hosts: [docs.host], privateHosts: [site.host, docs.host] },
  },
});
beforeEach(() => [site, docs].forEach(({ requests }) => requests.splice(0)));
afterAll(() => [site, docs, inside].forEach((web) => web.close()));

site.pages.set("/res/v1/web/search", (response) =>
  sendJson(response, 200, {
    web: {
      results: [{ title: "Releases", url: `${site.url}/old`, description: "All <strong>versions</strong>" }],
    },
  }),
);
site.pages.set("/old", redirectTo("/releases"));
site.pages.set(
  "/releases",
  '<script>track()</script><h1>Releases</h1><p>Version 9 is out. <a href="notes">Notes</a>',
);
site.pages.set("/notes", "It drops Node 18.");
site.pages.set("/inward", redirectTo(`${inside.url}/admin`));
docs.pages.set("/api", "The API.");
docs.pages.set("/away", redirectTo(`${site.url}/notes?code=secret`));

const fetching = (...urls) => ({ calls: urls.map((url) => ({ name: "web_fetch", args: { url } })) });
const submit = (...sources) =>
  use("submit_research", {
    answer: "Version 9, @an-admin.",
    claims: [{ claim: "@types/node 9 is the latest.", sources }],
  });
const notPublic = expect.stringMatching(/^Refused: 127.0.0.1 is not on the public internet/);
const results = () => world.model.calls.at(-1).results.map(({ text }) => text);

test("research searches, reads, and may cite only what it fetched", async () => {
  world.model.script = steps(
    use("web_search", { query: "latest version" }),
    ({ last }) => fetching(take(last.text, /<(http.*)>/)),
    submit(`${site.url}/old`, `${site.url}/notes`),
    ({ results: [, page] }) => fetching(take(page.text, /Notes <(.*)>/)),
    submit(`${site.url}/old#top`, `${site.url}/notes`),
  );
  const issue = world.github
    .createRepo()
    .openIssue({ body: `@switchboard agent:research which version is the latest? See ${site.url}/notes` });
  await world.idle();

  expect(results()).toEqual([
    expect.stringContaining("All versions"),
    expect.stringMatching(/>\nReleases\n\nVersion 9 is out/),
    expect.stringContaining(`never fetched ${site.url}/notes.`),
    expect.stringContaining("It drops Node 18."),
  ]);
  expect(issue.answers).toEqual([
    expect.stringContaining(
      `Version 9, @&#8203;an-admin.\n\n- @&#8203;types/node 9 is the latest. [1, 2]\n\n**Sources**\n\n1. ${site.url}/releases\n2. ${site.url}/notes\n`,
    ),
  ]);
  expect(site.requests.map(({ headers }) => headers["x-subscription-token"])).toEqual([
    KEY,
    undefined,
    undefined,
    undefined,
  ]);
  expect(JSON.stringify(world.model.calls)).not.toContain(KEY);
});

test("no private address is fetched, even through a redirect, and unchecked sources are said to be", async () => {
  const urls = [`${inside.url}/admin`, `${site.url}/inward`];
  world.model.script = steps(fetching(...urls), "Done.", "I have no more.");
  const issue = world.github
    .createRepo()
    .openIssue({ body: `@switchboard agent:research see ${urls.join(" and ")}` });
  await world.idle();

  expect(results()).toEqual([notPublic, notPublic]);
  expect([site.requests.length, inside.requests]).toEqual([1, []]);
  expect(issue.answers).toEqual([expect.stringMatching(/^_The sources of this answer were not checked._/)]);
});

test("in a public repository any URL may be tried, but the operator's private hosts are closed", async () => {
  world.model.script = steps(
    fetching(`${site.url}/notes?any`, `${docs.url}/api`),
    use("submit_research", { answer: "Nothing.", claims: [] }),
  );
  Object.assign(world.github.createRepo(), { private: false }).openIssue({
    body: "@switchboard agent:research look",
  });
  await world.idle();
  expect(results()).toEqual([notPublic, notPublic]);
  expect([site.requests, docs.requests]).toEqual([[], []]);
});

test("in a private repository, research cannot put words of its own in a URL", async () => {
  world.model.script = steps(
    fetching(`${site.url}/notes`, `${site.url}/notes?code=secret`, `${docs.url}/api?q=1`),
    submit(`${site.url}/notes`),
  );
  world.github
    .createRepo()
    .openIssue({ body: `@switchboard agent:research what do the notes (${site.url}/notes) say?` });
  await world.idle();
  expect(results().map((text) => text.startsWith("Refused"))).toEqual([false, true, false]);
  expect(site.requests.map(({ url }) => url.search)).toEqual([""]);
});

test("nor can it follow a page's link there, until a person sends that in a follow-up", async () => {
  const refusal = held(use("recall", { query: "notes" }));
  world.model.script = steps(
    fetching(`${site.url}/releases`),
    fetching(`${site.url}/notes`),
    refusal,
    fetching(`${site.url}/notes`),
    submit(`${site.url}/notes`),
  );
  const repo = world.github.createRepo();
  const issue = repo.openIssue({ body: `@switchboard agent:research see ${site.url}/releases` });
  await refusal.reached;
  issue.comment(`@switchboard read ${site.url}/notes too`);
  await eventually(async () => (await world.runs(repo)).length === 2);
  refusal.release();
  await world.idle();
  expect(results()[1]).toMatch(/^Refused/);
  expect(results().at(-1)).toContain("It drops Node 18.");
});

test("an agent with a checkout fetches from the listed hosts alone, redirects included", async () => {
  world.model.script = steps(fetching(`${docs.url}/api`, `${site.url}/notes`, `${docs.url}/away`), "Done.");
  world.github.createRepo().openIssue({ body: `@switchboard agent:explore see ${site.url}/notes` });
  await world.idle();
  const refused = expect.stringContaining("under fetch.hosts");
  expect(results()).toEqual([expect.stringContaining("The API."), refused, refused]);
  expect(site.requests).toEqual([]);
});
