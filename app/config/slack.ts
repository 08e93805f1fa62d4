import { z } from "zod";

const ChannelId = z
  .string()
  .regex(/^[CG][A-Z\d]{6,}$/, "Give the channel's id, such as C0123456789, not its name.");
const Events = z.array(z.enum(["progress", "endings", "failures", "caps"]));

export const operator = {
  slack: z
    .strictObject({
      channel: ChannelId.optional().describe("Where cards go, unless a repository chooses another."),
      allowChannels: z.array(ChannelId).default([]).describe("The others that a repository may choose."),
      events: Events.default(["endings", "failures", "caps"]).describe("What gets a card."),
      users: z
        .record(
          z.string(),
          z.string().regex(/^[UW][A-Z\d]{6,}$/, "Give the member's id, such as U0123456789."),
        )
        .default({})
        .describe(
          "Slack member ids by GitHub login. These people are told directly when a run of theirs ends.",
        ),
    })
    .prefault({}),
};

export const repository = {
  slack: z
    .strictObject({
      channel: ChannelId.optional().describe("One of the channels that the operator allows."),
      events: Events.optional().describe(
        "What gets a card. An empty list keeps the repository out of Slack.",
      ),
    })
    .prefault({}),
};
