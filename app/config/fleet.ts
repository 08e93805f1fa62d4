import { z } from "zod";
import { HostPattern } from "../../proxy/hosts.ts";

const AbsolutePath = z.string().regex(/^\/[^:\0]+$/, "Give an absolute path with no colon in it.");
const VariableName = z.string().regex(/^[A-Za-z_]\w*$/, "Give the name of an environment variable.");
const Variables = z.record(VariableName, z.union([z.string(), z.number(), z.boolean()]).transform(String));
const Command = z.string().trim().min(1).max(10_000);
const Commands = z.union([Command.transform((command) => [command]), z.array(Command).max(20)]);

const Limits = z.strictObject({
  memoryMegabytes: z.int().min(256).default(4096).describe("A work box's memory. Docker only."),
  cpus: z.number().min(0.1).default(2).describe("Cores that a work box may keep busy. Docker only."),
  processes: z.int().min(64).default(2048).describe("Processes and threads in a work box."),
  diskMegabytes: z
    .int()
    .min(16)
    .default(10_240)
    .describe("All of a work box's files, dependencies included."),
  logMegabytes: z.int().min(1).default(512).describe("An agent box's log."),
});

const Registry = z.strictObject({
  url: z
    .url({ protocol: /^https?$/ })
    .refine((url) => !/[@?#]/.test(url), "Leave credentials and queries out of the URL, and use secretEnv.")
    .describe("Downloads from below this address get the credentials."),
  username: z
    .string()
    .optional()
    .describe("With it the secret is sent as a password, and without it as a bearer token."),
  secretEnv: VariableName.describe("The environment variable that holds the token or password."),
  repositories: z
    .array(z.string())
    .optional()
    .describe("Globs of the owner/name that may use it. By default, every private repository."),
});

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
      warmRepositories: z
        .int()
        .min(0)
        .max(64)
        .default(4)
        .describe("Recently used repositories for which each worker keeps a work box ready."),
      prepare: z
        .boolean()
        .default(true)
        .describe("Whether to keep each repository's default branch with its set-up done."),
      cacheMegabytes: z
        .number()
        .positive()
        .default(20_480)
        .describe("Disk for mirrors and prepared trees. The least recently used go first."),
      limits: Limits.prefault({}).describe("What one run may use."),
      baseImage: z
        .string()
        .default("node:24-bookworm")
        .describe("The image of Docker's boxes. It needs glibc, bash and git."),
      images: z
        .array(z.string())
        .default([])
        .describe("Other images that a repository may choose for its work box."),
      runtime: z.string().optional().describe("A Docker runtime for boxes, such as gVisor's runsc."),
      mounts: z
        .array(AbsolutePath)
        .default([])
        .describe("Directories of the host that work boxes can read, at the same path."),
      path: z.array(AbsolutePath).default([]).describe("Directories to put first on a work box's PATH."),
      env: Variables.default({}).describe(
        "Variables for every work box. The model can read them, so give no secrets.",
      ),
      repositoryEnv: z
        .record(z.string(), Variables)
        .default({})
        .describe("More variables, by a glob of owner/name. The last match wins."),
    })
    .prefault({}),
  egress: z
    .strictObject({
      publicRegistries: z
        .boolean()
        .default(true)
        .describe("Whether work boxes may download from the common public package registries."),
      allow: z
        .array(HostPattern)
        .default([])
        .describe("More hosts to download from. One that is named without * may have a private address."),
      registries: z
        .array(Registry)
        .default([])
        .describe("Private registries, whose credentials are added outside the box."),
    })
    .prefault({}),
};

export const repository = {
  setup: Commands.optional().describe(
    "Commands that install dependencies. By default they follow from an npm, pnpm or uv lockfile.",
  ),
  setupInputs: z
    .array(z.string().min(1))
    .max(50)
    .default([])
    .describe("Globs of files, beyond the usual manifests and lockfiles, whose change repeats the set-up."),
  start: Commands.default([]).describe(
    "Commands that start services before the agent's first command. Each must return.",
  ),
  image: z.string().optional().describe("The work box's image, from the operator's sandbox.images."),
};
