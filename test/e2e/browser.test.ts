import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { cli, watch } from "../support/cli.ts";
import { testWith } from "../support/programs.ts";
import { useWorld } from "../support/use-world.ts";
import { Visitor } from "../support/visitor.ts";
import { eventually } from "../world/eventually.ts";
import { writer } from "../world/github/people.ts";
import { serveBrowserPages } from "../world/github/routes/operator.ts";
import { MODEL_KEY } from "../world/model/model.ts";
import { bash, held, steps, take, use } from "../world/model/scripts.ts";

const world = useWorld({ roles: [] });
const withChromium = testWith("chromium");
const NOTHING = { APP_ID: "", PRIVATE_KEY: "", WEBHOOK_SECRET: "" };

async function upWithNoApp(parts, more) {
  const env = world.environment({ host: `h${world.github.nextId()}`, env: { ...NOTHING, ...more } });
  const running = cli(["up"], env, world.dir);
  parts.defer(() => (running.kill(), running));
  const link = await watch(running.stderr)(/(http\S+token=\S+)\n/);
  return { env, link, base: new URL(link).origin };
}

withChromium(
  "from set-up, through a mention, to stopping the run on its live page",
  async () => {
    await using parts = new AsyncDisposableStack();
    const visit = serveBrowserPages(world.github);
    // As Enterprise Server has it.
    const { env, link, base } = await upWithNoApp(parts, {
      LOCAL_API_KEY: "",
      WEBHOOK_SECRET: "left-over-from-another-app",
      GITHUB_API_URL: `${world.github.url}/api/v3`,
    });
    const browser = await createRequire(import.meta.url)("playwright-core").chromium.launch({
      executablePath: withChromium.path,
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    parts.defer(() => browser.close());
    const complaints = [];
    const newPage = async () =>
      (await browser.newPage())
        .on("pageerror", (error) => complaints.push(error.message))
        .on(
          "console",
          (message) => /Content.Security/i.test(message.text()) && complaints.push(message.text()),
        );

    const setup = await newPage();
    await setup.goto(link);
    await setup.getByLabel("Organisation").fill("acme");
    await setup.getByLabel("Model key").fill("a-wrong-key");
    await setup.getByRole("button", { name: "Continue" }).click();
    expect(await setup.getByRole("alert").innerText()).toMatch(/401.*\[the key\]/);
    world.model.script = () => "ok";
    await setup.getByLabel("Model key").fill(` ${MODEL_KEY} `);
    await setup.getByRole("button", { name: "Continue" }).click();
    await setup.getByRole("button", { name: "Create it on GitHub" }).click();
    expect(await setup.getByRole("link", { name: "Install the app" }).getAttribute("href")).toBe(
      `${world.github.url}/apps/acme-helper/installations/new`,
    );
    expect(visit).toMatchObject({
      path: "/organizations/acme/settings/apps/new",
      manifest: { public: false, default_events: world.github.events },
    });
    expect(statSync(join(env.SWITCHBOARD_DATA_DIR, "credentials.json")).mode & 0o777).toBe(0o600);
    await setup.getByRole("link", { name: "See the runs" }).click();
    await setup.getByText("No runs yet").waitFor();
    expect((await setup.goto(link)).status()).toBe(410);

    const edit = held(
      use("edit", { path: "src/cart.js", edits: [{ oldText: "index = 1", newText: "index = 0" }] }),
    );
    world.model.script = steps(bash("echo one$((1+1))"), edit, bash("sleep 600"));
    const issue = world.github
      .createRepo()
      .openIssue({ title: "Cart", body: "@switchboard agent:coding fix it" });
    await edit.reached;
    const page = await newPage();
    visit.user = writer;
    await page.goto(base);
    await page.getByRole("link", { name: "Sign in with GitHub" }).click();
    await page.getByRole("link", { name: "Cart" }).click();
    const fold = page.locator("summary", { hasText: "echo one" });
    await fold.press("Enter");
    await page.getByText("one2").waitFor();
    edit.release();
    await page.locator(".added", { hasText: "index = 0" }).waitFor();
    await page.locator("summary", { hasText: "sleep 600" }).waitFor();
    expect(await page.getByText("one2").isVisible()).toBe(true);

    const watcher = await browser.newPage({ storageState: await page.context().storageState() });
    // As while the server restarts.
    await watcher.route("**/events*", (route) => route.fulfill({ status: 503 }), { times: 1 });
    await watcher.goto(page.url());
    await page.getByRole("button", { name: "Stop now" }).click();
    await watcher.getByText("Stopped by a-writer").waitFor();
    await eventually(() => issue.answers.length > 0);
    expect(issue.answers[0]).toMatch(new RegExp(`Stopped by \`a-writer\`[^]*${page.url()}`));

    const shown = () => Promise.all(["#head", "#steps"].map((part) => watcher.locator(part).innerHTML()));
    const live = await shown();
    await watcher.reload();
    expect(await shown()).toEqual(live);
    await watcher.setViewportSize({ width: 360, height: 700 });
    expect(await watcher.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(360);
    expect(complaints).toEqual([]);
  },
  120_000,
);

test("set-up opens for one browser, checks `state`, and takes no webhook", async () => {
  await using parts = new AsyncDisposableStack();
  const { link, base } = await upWithNoApp(parts, {});
  const [owner, other] = [new Visitor(base), new Visitor(base)];
  const state = take(await owner.read(link), /name="state" value="([^"]+)"/);
  const form = { state, name: "Mine", organisation: "", publicUrl: base, forwardUrl: "" };
  world.model.script = () => "ok";

  expect((await other.follow(link)).status).toBe(403);
  expect((await other.post("/setup", form)).status).toBe(403);
  expect((await owner.post("/setup", { ...form, state: "guess" })).status).toBe(403);
  expect(await (await owner.post("/setup", { ...form, publicUrl: "nonsense" })).text()).toContain(
    "must start with http",
  );
  expect(await (await owner.post("/setup", form)).text()).toContain(
    `action="${world.github.url}/settings/apps/new?state=${state}"`,
  );
  expect((await owner.fetch("/setup/callback?code=x&state=guess")).status).toBe(403);
  expect(await owner.read(`/setup/callback?code=stale&state=${state}`)).toContain(
    "did not hand the app over",
  );
  expect([(await other.fetch("/healthz")).status, (await other.post("/api/github/webhooks")).status]).toEqual(
    [503, 503],
  );
});
