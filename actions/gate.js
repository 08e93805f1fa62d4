// The Action's first step. It has no dependency, for it runs on the runner's own Node before anything is installed.
import { createHash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE } from "../script/set-up/programs.js";
import { ROOT } from "../script/set-up/step.js";
import { triageEvent } from "./triage-event.js";

const env = (/** @type {string} */ name) => process.env[name] ?? "";
/** @param {Record<string, string>} outputs Values of ours, never an event's text. */
function output(outputs) {
  for (const [name, value] of Object.entries(outputs))
    appendFileSync(env("GITHUB_OUTPUT"), `${name}<<END\n${value}\nEND\n`);
}

const triage = triageEvent({
  name: env("GITHUB_EVENT_NAME"),
  payload: JSON.parse(readFileSync(env("GITHUB_EVENT_PATH"), "utf8")),
  actor: env("GITHUB_ACTOR"),
  phrase: env("INPUT_TRIGGER_PHRASE").trim(),
  hasPrompt: env("HAS_PROMPT") === "true",
  hasKey: env("HAS_KEY") === "true",
});

if ("skip" in triage) {
  process.stdout.write(`${triage.isWorthNoticing ? "::notice::" : ""}${triage.skip}\n`);
  if (triage.isWorthNoticing) appendFileSync(env("GITHUB_STEP_SUMMARY"), `${triage.skip}\n`);
  output({ conclusion: "skipped" });
} else {
  const lock = createHash("sha256")
    .update(readFileSync(join(ROOT, "package-lock.json")))
    .digest("hex");
  output({
    cache_key: `switchboard-${env("ImageOS")}-${process.arch}-${lock}`,
    cache_paths: `${join(ROOT, "node_modules")}\n${CACHE}`,
    may_save: String(triage.maySave),
  });
}
