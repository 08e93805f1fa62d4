import { z } from "zod";

const AbsolutePath = z.string().regex(/^\/[^:\0]+$/, "Give an absolute path with no colon in it.");

const Variables = z
  .record(
    z.string().regex(/^[A-Za-z_]\w*$/),
    z.union([z.string(), z.number(), z.boolean()]).transform(String),
  )
  .default({});

export const operator = {
  sandbox: z
    .strictObject({
      backend: z.enum(["auto", "docker", "bubblewrap"]).default("auto").describe("auto prefers Docker."),
      concurrency: z.int().min(1).max(256).default(4).describe("Live runs per worker."),
      warm: z
        .int()
        .min(0)
        .max(64)
        .default(2)
        .describe(
          "Agent boxes that each worker keeps ready. With 0, no box of either kind is started ahead.",
        ),
      prepare: z
        .boolean()
        .default(true)
        .describe("Whether to keep each repository's default branch with its set-up done."),
      mounts: z
        .array(AbsolutePath)
        .default([])
        .describe("Directories of the host that work boxes can read, at the same path."),
      path: z.array(AbsolutePath).default([]).describe("Directories to put first on a work box's PATH."),
      env: Variables.describe("Variables for every work box. The model can read them, so give no secrets."),
      baseImage: z.string().default("node:24-bookworm").describe("What Docker's boxes are built on."),
    })
    .prefault({}),
};
export const repository = {};
