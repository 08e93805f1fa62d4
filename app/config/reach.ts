import { z } from "zod";
import { HostPattern } from "../../proxy/hosts.ts";
import type { Repo } from "../../queue/records/thread.ts";

const Variable = z
  .string()
  .regex(/^[A-Z_][A-Z\d_]*$/, "Give the name of an environment variable, not its value.");
const ServiceUrl = z
  .url({ protocol: /^https?$/ })
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), "Leave credentials out of the URL.");
const RepoName = z.string().regex(/^[\w-]+\/[\w.-]+$/, "Write it as owner/name.");
const RepoPattern = z.string().regex(/^(\*|[\w-]+\/(\*|[\w.-]+))$/, "Write it as owner/name, owner/* or *.");

export function isRepoListed(patterns: string[], { owner, name }: Pick<Repo, "owner" | "name">): boolean {
  const spellings = ["*", `${owner}/*`, `${owner}/${name}`].map((one) => one.toLowerCase());
  return patterns.some((pattern) => spellings.includes(pattern.toLowerCase()));
}

const Search = z.discriminatedUnion("provider", [
  z.strictObject({
    provider: z.literal("brave").describe("Brave's search API."),
    url: ServiceUrl.default("https://api.search.brave.com").describe("Where to reach it."),
    apiKeyEnv: Variable.default("BRAVE_API_KEY").describe("The environment variable that holds its key."),
  }),
  z.strictObject({
    provider: z.literal("searxng").describe("A SearXNG instance with the json format switched on."),
    url: ServiceUrl.describe("Where to reach it."),
  }),
]);
export type Search = z.infer<typeof Search>;

const McpServer = z
  .strictObject({
    description: z.string().max(300).optional().describe("Tells the model what the server is for."),
    command: z.string().min(1).optional().describe("Starts a stdio server on the worker, outside any box."),
    args: z.array(z.coerce.string()).default([]).describe("The command's arguments."),
    env: z
      .record(z.string(), z.coerce.string())
      .default({})
      .describe("Variables for the command that are not secret."),
    secretEnv: z.array(Variable).default([]).describe("Variables of the worker's that the command gets too."),
    url: ServiceUrl.optional().describe("The address of a streamable HTTP server."),
    tokenEnv: Variable.optional().describe("The environment variable that holds its bearer token."),
    headersEnv: z
      .record(z.string(), Variable)
      .default({})
      .describe("Other headers, and the variable that holds each."),
    tools: z
      .array(z.string())
      .optional()
      .describe("The tools that may be called. Without it, those marked read-only."),
    repositories: z.array(RepoPattern).default(["*"]).describe("The repositories that may choose it."),
    public: z
      .boolean()
      .default(false)
      .describe("Whether public repositories may choose it, and so publish what it says."),
    timeoutSeconds: z.number().positive().max(3600).default(60).describe("How long one call may take."),
  })
  .refine(({ command, url }) => !command !== !url, "Give either command or url.");
export type McpServer = z.infer<typeof McpServer>;

export const operator = {
  alsoRead: z
    .record(RepoPattern, z.array(RepoName))
    .default({})
    .describe("For a repository (owner/name, owner/* or *), the others that its runs may read."),
  issueWrites: z
    .int()
    .min(0)
    .default(10)
    .describe("How often one run of general may open, label or comment on an issue."),
  allowTriage: z
    .boolean()
    .default(false)
    .describe("Lets repositories have new issues triaged, whoever opens them."),
  search: Search.optional().describe("What web_search asks. Without it, research can only fetch."),
  fetch: z
    .strictObject({
      hosts: z
        .array(HostPattern)
        .default([])
        .describe("Hosts that every agent may fetch from. A URL can carry code to them."),
      privateHosts: z
        .array(HostPattern)
        .default([])
        .describe("Hosts that the runs of private repositories may fetch from at a private address."),
    })
    .prefault({}),
  mcp: z
    .record(z.string().regex(/^[\w-]{1,40}$/, "Use letters, digits, - and _."), McpServer)
    .default({})
    .describe("MCP servers that repositories may choose, by name."),
};

export const repository = {
  issueWrites: z
    .int()
    .min(0)
    .optional()
    .describe("How often one run of general may open, label or comment on an issue."),
  triage: z
    .strictObject({
      labels: z.array(z.string()).max(100).default([]).describe("The labels that triage may add."),
      instructions: z.string().max(4000).optional().describe("What else triage should do or know."),
    })
    .optional()
    .describe("Has general triage each new issue, if the operator allows it."),
  mcp: z
    .record(z.string(), z.array(z.string()))
    .default({})
    .describe("For an agent, the operator's MCP servers that it may use."),
  memory: z
    .strictObject({
      reflect: z
        .boolean()
        .default(false)
        .describe("Lets a correction of a finding or an answer become a note."),
    })
    .prefault({}),
};
