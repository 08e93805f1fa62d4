import { z } from "zod";

export const SlackContent = z.object({ kind: z.literal("slack"), channel: z.string(), text: z.string() });
export type SlackContent = z.infer<typeof SlackContent>;
