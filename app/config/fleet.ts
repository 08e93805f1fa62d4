import { z } from "zod";

export const operator = {
  sandbox: z
    .strictObject({
      backend: z.enum(["auto", "docker", "bubblewrap"]).default("auto").describe("auto prefers Docker."),
      concurrency: z.int().min(1).max(256).default(4).describe("Live runs per worker."),
      baseImage: z.string().default("node:24-bookworm").describe("What Docker's boxes are built on."),
    })
    .prefault({}),
};
export const repository = {};
