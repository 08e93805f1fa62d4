import { z } from "zod";
import { Effort } from "../../queue/records/run.ts";
import * as fleet from "./fleet.ts";
import { ModelName } from "./operator.ts";
import * as pulls from "./pulls.ts";
import * as reach from "./reach.ts";
import * as slack from "./slack.ts";
import * as web from "./web.ts";

export const REPO_CONFIG_PATH = ".github/switchboard.yml";

/** A repository's file. It chooses among what the operator allows, and can lower a cap but never raise one. */
export const RepoConfig = z.strictObject({
  agent: z
    .string()
    .optional()
    .describe("The agent for requests in plain words. Without it, a small model call chooses."),
  model: ModelName.optional().describe("One of the operator's models."),
  effort: Effort.optional().describe("How hard the model thinks."),
  budget: z
    .strictObject({
      run: z.number().positive().optional().describe("Dollars that one run may spend."),
      minutes: z.number().min(1).optional().describe("Minutes that one run may take."),
    })
    .prefault({}),
  ...pulls.repository,
  ...fleet.repository,
  ...reach.repository,
  ...slack.repository,
  ...web.repository,
});
export type RepoConfig = z.infer<typeof RepoConfig>;
