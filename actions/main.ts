import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import * as core from "@actions/core";
import type { Logger } from "pino";
import { type Credentials, createOctokit } from "../app/channels/github/api.ts";
import { AppCredentials } from "../app/channels/github/app-credentials.ts";
import { JobChannel } from "../app/channels/github/job-channel.ts";
import { jobRequests, TRUSTED_EVENTS, withoutEchoes } from "../app/channels/github/job-requests.ts";
import { interruption } from "../app/main/interruption.ts";
import { createLog } from "../app/main/log.ts";
import { type Done, runOnce, throwAwaySettings } from "../app/main/run-once.ts";
import { type Environment, processEnvironment, readText, type Settings } from "../app/main/settings.ts";
import { throwAwayDir } from "../app/main/throw-away-dir.ts";
import type { Secrets } from "../proxy/secrets.ts";
import { systemClock as clock } from "../queue/clock.ts";
import { messageOf } from "../queue/errors.ts";
import { Repo } from "../queue/records/thread.ts";
import { conclude } from "./conclude.ts";
import { type Job, modelOf, readJob, variablesOf } from "./job.ts";
import { toolChains } from "./tool-chains.ts";

async function main(env: Environment): Promise<void> {
  const signal = interruption();
  const job = readJob(env);
  await using dir = await throwAwayDir();
  const settings = await settingsFor(job, env, dir.path);
  const secrets = settings.secrets();
  const log = createLog(core.isDebug() ? "debug" : "warn", secrets, process.stdout);
  const { credentials, installationId, repository } = await signIn(job, settings, secrets, log);

  const actor = { id: job.GITHUB_ACTOR_ID, login: job.GITHUB_ACTOR, kind: "user" } as const;
  const event = {
    id: `${job.GITHUB_RUN_ID}-${job.GITHUB_RUN_ATTEMPT}`,
    name: job.GITHUB_EVENT_NAME,
    payload: JSON.parse(readText(job.GITHUB_EVENT_PATH, "the event")),
    workflow: job.GITHUB_WORKFLOW,
    prompt: job.INPUT_PROMPT,
    actor,
    installationId,
    repository,
  };
  const channel = new JobChannel(
    {
      apiUrl: settings.variables.GITHUB_API_URL,
      credentials,
      allowBots: settings.config.allowBots,
      clock,
      log,
    },
    TRUSTED_EVENTS.includes(event.name) ? actor : undefined,
  );
  const identity = settings.identity(credentials.login, [job.INPUT_TRIGGER_PHRASE.slice(1)]);
  const requests = await withoutEchoes(await jobRequests(event, identity, clock.now()), channel, identity);
  const stop = { signal, by: "the workflow" };
  const done: Done =
    requests.length === 0
      ? { reports: [], undelivered: [] }
      : await withoutCommands(() =>
          runOnce({ settings, channel, requests, secrets, clock, log, stop, progress: core.info }),
        );

  const { outputs, summary, faults } = secrets.redactAll(
    conclude(done, channel.delivered, { wasCancelled: signal.aborted, hasPrompt: Boolean(job.INPUT_PROMPT) }),
  );
  for (const [name, value] of Object.entries(outputs)) core.setOutput(name, value);
  if (done.unpushed) {
    const bundle = join(job.RUNNER_TEMP, `switchboard-${outputs.run_id}.bundle`);
    await writeFile(bundle, done.unpushed);
    core.setOutput("bundle", bundle);
  }
  await core.summary.addRaw(summary, true).write();
  if (faults.length > 0) core.setFailed(faults.join("\n"));
  else if (job.INPUT_FAIL_ON_CHANGES_REQUESTED && !["", "approve"].includes(outputs.verdict))
    core.setFailed(`The review did not pass: ${outputs.verdict}.`);
}

async function settingsFor(job: Job, env: Environment, dir: string): Promise<Settings> {
  const settings = await throwAwaySettings(variablesOf(job, env), dir, job.INPUT_CONFIG);
  const { config } = settings;
  const { sandbox } = config;
  const tools = sandbox.backend === "bubblewrap" ? toolChains(env) : { mounts: [], path: [], env: {} };
  sandbox.mounts.push(...tools.mounts);
  sandbox.path.push(...tools.path);
  sandbox.env = { ...tools.env, ...sandbox.env };
  config.model = modelOf(job) ?? config.model;
  config.resumeReviewsFromPosts = true;
  return settings;
}

/** As the app if the workflow gives one, and otherwise with the job's token. */
async function signIn(job: Job, settings: Settings, secrets: Secrets, log: Logger) {
  const [owner = "", name = ""] = job.GITHUB_REPOSITORY.split("/");
  const token = job.INPUT_GITHUB_TOKEN ?? "";
  secrets.add(token);
  const app = job.INPUT_APP_ID ? await AppCredentials.open(settings.app(), secrets, clock, log) : undefined;
  const credentials: Credentials = app ?? {
    login: job.INPUT_BOT_NAME,
    token: async () => token,
    forget() {},
  };
  const installationId = app
    ? Number((await app.octokit.apps.getRepoInstallation({ owner, repo: name })).data.id)
    : 0;
  async function repository() {
    const byName = Repo.parse({
      id: 0,
      installationId,
      owner,
      name,
      cloneUrl: "",
      webUrl: "",
      defaultBranch: "",
      private: true,
    });
    const octokit = createOctokit(settings.variables.GITHUB_API_URL, log, {
      auth: await credentials.token(byName),
    });
    return (await octokit.repos.get({ owner, repo: name })).data;
  }
  return { credentials, installationId, repository };
}

/** What people and the model write is logged meanwhile, and must not be taken for a workflow command. */
async function withoutCommands<Value>(work: () => Promise<Value>): Promise<Value> {
  const token = randomUUID();
  core.info(`::stop-commands::${token}`);
  try {
    return await work();
  } finally {
    core.info(`::${token}::`);
  }
}

await main(processEnvironment()).catch((error: unknown) => {
  core.setOutput("conclusion", "failure");
  core.setFailed(messageOf(error));
});
