import { z } from "zod";
import { type WireName, wires } from "../../proxy/wires/wires.ts";

const ModelName = z.string().regex(/^[^/\s]+\/\S+$/, "Write it as provider/model.");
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
  budget: z
    .strictObject({ run: z.number().positive().default(10).describe("Dollars that one run may spend.") })
    .prefault({}),
  sandbox: z
    .strictObject({
      backend: z.enum(["auto", "docker", "bubblewrap"]).default("auto").describe("auto prefers Docker."),
      concurrency: z.int().min(1).max(256).default(4).describe("Live runs per worker."),
      baseImage: z.string().default("node:24-bookworm").describe("What Docker's boxes are built on."),
    })
    .prefault({}),
});
export type OperatorConfig = z.infer<typeof OperatorConfig>;
