import { paragraphs } from "../../channels/markdown/write.ts";
import { childBriefing, childInputOf } from "../conductor/child.ts";
import type { Job, RunContext } from "../preset.ts";
import { githubTools } from "./github-tools.ts";
import { mcpTools } from "./mcp/mcp-tools.ts";
import { chosenServers, serversBriefing } from "./mcp/servers.ts";
import { memoryBriefing } from "./memory/briefing.ts";
import { memoryDoc } from "./memory/notes.ts";
import { noteOtherRepos, otherReposFact } from "./other-repos.ts";
import { alsoReadable, isForAnyone } from "./readable.ts";
import { webFetch } from "./web/web-tools.ts";

/**
 * Adds what every preset has to its job. `preparing` is still under way, so look things up meanwhile.
 * Which tools there are follows from the settings alone, so that it stays the same for a whole session.
 */
export async function extend(context: RunContext, preparing: Promise<Job>): Promise<Job> {
  const { run, channel, config, store } = context;
  const [job, memory] = await Promise.all([
    preparing,
    store.get(memoryDoc, { repo: run.request.thread.repo }),
  ]);
  await noteOtherRepos(
    context.ledger,
    context.previous?.get(otherReposFact) ?? childInputOf(run)?.otherRepos,
  );
  const servers = chosenServers(context);
  const others = channel.lookup ? alsoReadable(context) : [];
  const { hosts } = config.fetch;
  const getsFetch =
    hosts.length > 0 && !job.tools.some(({ declaration }) => declaration.name === "web_fetch");
  return {
    ...job,
    prompt: paragraphs(
      childBriefing(run),
      await memoryBriefing(context, memory, job.prompt),
      others.length > 0 && `The github_ tools also take as repo: ${others.join(", ")}.`,
      !isForAnyone(context) && getsFetch && `web_fetch reaches only ${hosts.join(", ")}.`,
      !isForAnyone(context) && servers.size > 0 && serversBriefing(servers),
      job.prompt,
    ),
    tools: [
      ...job.tools,
      ...(channel.lookup ? githubTools(context, channel.lookup) : []),
      ...(getsFetch ? [webFetch(context, "listed")] : []),
      ...(servers.size > 0 ? mcpTools(context, servers) : []),
    ],
  };
}
