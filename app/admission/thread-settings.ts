import { z } from "zod";
import { DAY } from "../../queue/clock.ts";
import { Effort } from "../../queue/records/run.ts";

/** What people have chosen for a thread. `paused` switches its automatic runs off. */
export const threadSettings = {
  name: "settings",
  schema: z.object({
    model: z.string().optional(),
    effort: Effort.optional(),
    paused: z.boolean().default(false),
    stoppedAt: z.number().default(0),
  }),
  keepMs: 365 * DAY,
};
