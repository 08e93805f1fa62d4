import { z } from "zod";

export const ReachTrigger = z.discriminatedUnion("kind", [z.object({ kind: z.literal("triage") })]);
