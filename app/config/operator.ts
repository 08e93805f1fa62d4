import { z } from "zod";
import { type WireName, wires } from "../../proxy/wires/wires.ts";
import * as fleet from "./fleet.ts";
import * as pulls from "./pulls.ts";
import * as reach from "./reach.ts";
import * as slack from "./slack.ts";
import * as web from "./web.ts";

export const ModelName = z.string().regex(/^[^/\s]+\/\S+$/, "Write it as provider/model.");
const Price = z.number().nonnegative();

const ModelFacts = z.strictObject({
  contextWindow: z.int().positive().optional().describe("In tokens."),
  maxTokens: z.int().positive().optional().describe("The most output that one call may produce."),
  reasoning: z.boolean().optional().describe("Whether the model takes an effort level."),
  cost: z
    .strictObject({ input: Price, output: Price, cacheRead: Price.default(0), cacheWrite: Price.default(0) })
    .optional()
    .describe("Dollars per million tokens."),
});

const Provider = z.strictObject({
  api: z
    .enum(Object.keys(wires) as WireName[])
    .optional()
    .describe("The provider's protocol."),
  baseUrl: z
    .url({ protocol: /^https?$/ })
    .refine((url) => !/[@?#]/.test(url), "Leave credentials and queries out of the URL, and use apiKeyEnv.")
    .optional()
    .describe("Where to reach it."),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Z_][A-Z\d_]*$/, "Give the name of an environment variable, not the key itself.")
    .optional()
    .describe("The environment variable that holds its key."),
  models: z
    .record(z.string(), ModelFacts.prefault({}))
    .default({})
    .describe("Models that the catalogue lacks."),
});
export type Provider = z.infer<typeof Provider>;

/** `switchboard.yml`. */
export const OperatorConfig = z.strictObject({
  model: ModelName.optional().describe("The default model."),
  providers: z
    .record(z.string(), Provider)
    .default({})
    .describe("Providers that the catalogue lacks, or changes to one."),
  allowBots: z.array(z.string()).default([]).describe("Bots that may start runs, such as renovate[bot]."),
  allowModels: z
    .array(z.string())
    .default(["**"])
    .describe("Globs of the models that repositories and directives may choose."),
  routerModel: ModelName.optional().describe(
    "The model that picks an agent for a request in plain words. By default, the run's own.",
  ),
  budget: z
    .strictObject({
      run: z.number().positive().default(10).describe("Dollars that one run may spend."),
      personPerDay: z
        .number()
        .positive()
        .default(50)
        .describe("Dollars for one person in a UTC day. Automatic runs do not count."),
      installationPerMonth: z
        .number()
        .positive()
        .default(2000)
        .describe("Dollars for one installation in a UTC month."),
      runsPerThreadPerHour: z.int().positive().default(20).describe("Runs in one thread in a clock hour."),
      tokens: z
        .int()
        .positive()
        .default(5_000_000)
        .describe("Tokens for one run on a model whose price is unknown. A cache read counts a tenth."),
    })
    .prefault({}),
  compaction: z
    .strictObject({
      reserveTokens: z
        .int()
        .positive()
        .default(16_384)
        .describe("Compact when the context has less room than this."),
      keepRecentTokens: z
        .int()
        .positive()
        .default(20_000)
        .describe("How much of the newest context is kept word for word."),
    })
    .prefault({}),
  settleSeconds: z
    .number()
    .min(0)
    .default(12)
    .describe(
      "After a post fails unclearly, how long GitHub may still be writing it. We look for it after that. Use 32 on Enterprise Server.",
    ),
  history: z
    .strictObject({
      days: z.number().positive().default(30).describe("How long a finished run's record is kept."),
      megabytes: z
        .number()
        .positive()
        .default(512)
        .describe("The most that finished records may take in Redis. The oldest go first."),
    })
    .prefault({}),
  ...fleet.operator,
  ...pulls.operator,
  ...reach.operator,
  ...slack.operator,
  ...web.operator,
});
export type OperatorConfig = z.infer<typeof OperatorConfig>;
