import { z } from "zod";
import type { Environment } from "../app/main/settings.ts";
import { SetupError } from "../queue/errors.ts";

const given = z.string().optional();

/** The inputs, and what the runner says of the job. */
const Job = z
  .object({
    INPUT_ANTHROPIC_API_KEY: given,
    INPUT_OPENAI_API_KEY: given,
    INPUT_MODEL: given,
    INPUT_PROMPT: given,
    INPUT_TRIGGER_PHRASE: z.string().regex(/^@[a-z\d]+(-[a-z\d]+)*$/i, "Write it as @name."),
    INPUT_GITHUB_TOKEN: given,
    INPUT_BOT_NAME: z.string(),
    INPUT_APP_ID: given,
    INPUT_PRIVATE_KEY: given,
    INPUT_CONFIG: given,
    INPUT_FAIL_ON_CHANGES_REQUESTED: z.stringbool().default(false),
    RUNNER_TEMP: z.string().default("/tmp"),
    GITHUB_EVENT_NAME: z.string(),
    GITHUB_EVENT_PATH: z.string(),
    GITHUB_REPOSITORY: z.string(),
    GITHUB_ACTOR: z.string(),
    GITHUB_ACTOR_ID: z.coerce.number().default(0),
    GITHUB_WORKFLOW: z.string(),
    GITHUB_RUN_ID: z.string(),
    GITHUB_RUN_ATTEMPT: z.string().default("1"),
  })
  .refine((job) => !job.INPUT_APP_ID === !job.INPUT_PRIVATE_KEY, {
    path: ["INPUT_APP_ID"],
    error: "Give it together with private_key.",
  })
  .refine((job) => job.INPUT_GITHUB_TOKEN ?? job.INPUT_APP_ID, {
    path: ["INPUT_GITHUB_TOKEN"],
    error: "It is empty.",
  });
export type Job = z.infer<typeof Job>;

export function readJob(env: Environment): Job {
  const { data, error } = Job.safeParse(
    Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.trim() || undefined])),
  );
  if (data) return data;
  const nameOf = (variable: string) =>
    variable.replace(/^INPUT_(.*)/, (_, name: string) => `The input ${name.toLowerCase()}`);
  throw new SetupError(
    error.issues.map(({ path, message }) => `${nameOf(path.join())}: ${message}`).join("\n"),
  );
}

/** The inputs, under the names that the app reads. */
export function variablesOf(job: Job, env: Environment): Environment {
  return {
    ...env,
    ANTHROPIC_API_KEY: job.INPUT_ANTHROPIC_API_KEY ?? env.ANTHROPIC_API_KEY,
    OPENAI_API_KEY: job.INPUT_OPENAI_API_KEY ?? env.OPENAI_API_KEY,
    APP_ID: job.INPUT_APP_ID,
    PRIVATE_KEY: job.INPUT_PRIVATE_KEY,
    PRIVATE_KEY_PATH: undefined,
  };
}

export function modelOf({
  INPUT_MODEL: model,
  INPUT_ANTHROPIC_API_KEY: anthropic,
  INPUT_OPENAI_API_KEY: openai,
}: Job): string | undefined {
  return !model || model.includes("/") ? model : `${openai && !anthropic ? "openai" : "anthropic"}/${model}`;
}
