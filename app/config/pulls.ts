import { z } from "zod";

export const Severity = z.enum(["blocking", "major", "minor", "nit"]);
export type Severity = z.infer<typeof Severity>;

const list = (description: string) => z.array(z.string().min(1)).default([]).describe(description);

export const operator = {
  forkReviews: z
    .strictObject({
      perDay: z
        .int()
        .nonnegative()
        .default(20)
        .describe("Automatic reviews of forks in one repository in a UTC day."),
      dollars: z.number().positive().default(1).describe("Dollars that one of them may spend."),
    })
    .prefault({}),
  shipDollars: z
    .number()
    .nonnegative()
    .default(25)
    .describe("Dollars that one ship may spend over all its rounds. 0 switches ship off."),
  resumeReviewsFromPosts: z
    .boolean()
    .default(false)
    .describe(
      "With no stored review, review only what changed since the head that our last posted review names. The Action sets it.",
    ),
};

export const repository = {
  review: z
    .strictObject({
      auto: z.boolean().default(true).describe("Review each push without being asked."),
      shadow: z.boolean().default(false).describe("Record automatic reviews, and post nothing of them."),
      model: z.string().optional().describe("The model for reviews, if not the repository's usual one."),
      threshold: Severity.default("major").describe("A finding of this severity or worse fails the check."),
      maxComments: z
        .int()
        .min(0)
        .max(50)
        .default(15)
        .describe("Inline comments in one review. The rest go in its body."),
      bots: list("Bots whose pull requests are reviewed automatically, such as renovate[bot]."),
      forks: z.boolean().default(false).describe("Review forks automatically, without running their code."),
      labels: list("If set, only pull requests with one of these labels are reviewed automatically."),
      exempt: z
        .strictObject({
          bases: list("Globs of base branches whose pull requests pass without a review."),
          labels: list("Labels that pass a pull request without a review."),
          authors: list("Authors whose pull requests pass without a review."),
          paths: list(
            "Globs of files that are not reviewed. A pull request that changes nothing else passes.",
          ),
        })
        .prefault({}),
    })
    .prefault({}),
  coding: z
    .strictObject({
      label: z.string().min(1).optional().describe("Giving an issue this label starts a coding run."),
      protectedPaths: list(
        "Globs that a run may not change, after the built-in .github/workflows/. A leading ! allows.",
      ),
      maxFiles: z.int().positive().max(10_000).default(500).describe("Files that one push may change."),
      signCommits: z
        .boolean()
        .default(false)
        .describe("Make each commit through GitHub's API, which signs it."),
    })
    .prefault({}),
  describe: z
    .strictObject({
      whenEmpty: z
        .boolean()
        .default(false)
        .describe("Describe a pull request that is opened with an empty body."),
    })
    .prefault({}),
  ship: z
    .strictObject({
      label: z.string().min(1).optional().describe("Giving an issue this label ships it."),
      rounds: z.int().min(1).max(10).default(3).describe("Reviews in one ship."),
      dollars: z
        .number()
        .positive()
        .optional()
        .describe("Dollars that one ship may spend, within the operator's cap."),
      reviewModel: z.string().optional().describe("The reviewer's model, if not that of other reviews."),
      ciMinutes: z.number().min(5).default(120).describe("How long to wait for the checks of one head."),
    })
    .prefault({}),
};
