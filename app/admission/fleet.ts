import { z } from "zod";
import { Repo } from "../../queue/records/thread.ts";
import { signal } from "../../queue/signals.ts";
import { RepoConfig } from "../config/repository.ts";
import type { Handler } from "./admission.ts";

const Push = z.object({ repo: Repo, repoConfig: RepoConfig });

/** Tells every worker that a default branch has moved, so that those who keep the repository catch up before its next run. */
export const admitFleet: Handler = async ({ request, repoConfig, repoConfigFault }, { redis }) => {
  if (request.trigger.kind !== "branch-moved") return false;
  if (repoConfigFault) return true;
  const detail = Buffer.from(JSON.stringify({ repo: request.thread.repo, repoConfig })).toString("base64");
  await signal(redis, "pushed", detail);
  return true;
};

/** Nothing, if a worker of another version sent what we cannot read. */
export function readPush(detail: string): z.infer<typeof Push> | undefined {
  return Push.safeParse(JSON.parse(Buffer.from(detail, "base64").toString())).data;
}
