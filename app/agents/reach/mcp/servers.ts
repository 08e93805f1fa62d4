import { isRepoListed, type McpServer } from "../../../config/reach.ts";
import type { RunContext } from "../../preset.ts";

type Situation = Pick<RunContext, "run" | "config" | "repoConfig">;

/** The servers that the repository chose for this preset. One that it may not have is a sentence that says why. */
export function chosenServers({ run, config, repoConfig }: Situation): Map<string, McpServer | string> {
  const { repo } = run.request.thread;
  const judge = (name: string) => {
    const server = Object.hasOwn(config.mcp, name) && config.mcp[name];
    if (!server || !isRepoListed(server.repositories, repo))
      return "The operator does not offer it to this repository.";
    return repo.private || server.public ? server : "The operator does not offer it to public repositories.";
  };
  return new Map(repoConfig.mcp[run.preset]?.map((name) => [name, judge(name)]));
}

export function serversBriefing(servers: ReturnType<typeof chosenServers>): string {
  const lines = servers.entries().map(([name, server]) => {
    const about =
      typeof server === "string" ? `cannot be used. ${server} Say so in your answer.` : server.description;
    return `- ${name}${about ? `: ${about}` : ""}`;
  });
  return ["MCP servers, for mcp_tools and mcp_call:", ...lines].join("\n");
}
