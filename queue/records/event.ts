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
    firstTokenMs: z.number().optional(),
    /** The call was cut short, so `tokens` and `dollars` are our estimate. */
    estimated: z.boolean().optional(),
    /** Set for a call of our own, such as the router's. */
    purpose: z.string().optional(),
  }),
  z.object({ kind: z.literal("tool-allowed"), callId: z.string(), tool: z.string() }),
  z.object({ kind: z.literal("tool-refused"), callId: z.string(), tool: z.string(), reason: z.string() }),
  /** A worker claimed the run. A token above 1 is a takeover. */
  z.object({ kind: z.literal("claimed"), token: z.number(), host: z.string() }),
  z.object({ kind: z.literal("note"), text: z.string() }),
]);
export type RunEvent = z.infer<typeof RunEvent>;

export const RecordedEvent = z.intersection(RunEvent, z.object({ at: z.number() }));
export type RecordedEvent = z.infer<typeof RecordedEvent>;
