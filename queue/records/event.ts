import { z } from "zod";

export const Tokens = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
});
export type Tokens = z.infer<typeof Tokens>;

/** What the worker saw and decided. pi's own account of a run is its session. */
export const RunEvent = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("model-call"),
    status: z.number(),
    tokens: Tokens,
    /** Null when the model's price is unknown. */
    dollars: z.number().nullable(),
    ms: z.number(),
  }),
  z.object({ kind: z.literal("tool-allowed"), callId: z.string(), tool: z.string() }),
  z.object({ kind: z.literal("tool-refused"), callId: z.string(), tool: z.string(), reason: z.string() }),
  z.object({ kind: z.literal("note"), text: z.string() }),
]);
export type RunEvent = z.infer<typeof RunEvent>;

export const RecordedEvent = z.intersection(RunEvent, z.object({ at: z.number() }));
export type RecordedEvent = z.infer<typeof RecordedEvent>;
