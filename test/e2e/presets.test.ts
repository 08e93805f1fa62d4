import { expect, test } from "@jest/globals";
import { stringify } from "yaml";
import { presets } from "../../app/agents/presets.ts";
import { useWorld } from "../support/use-world.ts";
import { DISCOUNT } from "../world/sample-script.ts";
import { sample } from "../world/sample.ts";

const names = [...presets].filter(([, { internal }]) => !internal).map(([name]) => name);
const WITHOUT_WORKSPACE = ["general", "research", "conductor"];
const PIS_OWN = ["read", "bash", "edit", "write", "grep", "find", "ls"];

// Everything that adds a tool is switched on. None of it is reached, since the model calls nothing.
const world = useWorld({
  env: {
    SWITCHBOARD_OPERATOR_TOKEN: "an-operator-token-for-tests",
    SWITCHBOARD_PUBLIC_URL: "http://switchboard.test",
  },
  config: {
    search: { provider: "searxng", url: "http://127.0.0.1:1" },
    fetch: { hosts: ["docs.example"] },
    mcp: { docs: { command: "false" } },
  },
});
const settings = stringify({ mcp: Object.fromEntries(names.map((name) => [name, ["docs"]])) });

test.each(names)("%s has a fixed prompt and tools of under 12 KB", async (name) => {
  world.model.script = () => "Done.";
  const repo = world.github.createRepo({ ...sample, ".github/switchboard.yml": settings });
  repo.openPull({ files: DISCOUNT, quietly: true }).comment(`@switchboard agent:${name} look`);
  await world.idle();

  const [{ body, tools }] = world.model.calls;
  expect(Buffer.byteLength(JSON.stringify([body.system, body.tools]))).toBeLessThan(12_000);
  expect(tools).toEqual(expect.arrayContaining(["github_issue", "web_fetch", "mcp_call"]));
  expect(tools.some((tool) => PIS_OWN.includes(tool))).toBe(!WITHOUT_WORKSPACE.includes(name));
});
