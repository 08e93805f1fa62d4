import { createHash } from "node:crypto";
import { SetupError } from "../../queue/errors.ts";
import type { Request } from "../../queue/records/request.ts";
import { threadKey } from "../../queue/records/thread.ts";
import { fenced } from "../channels/markdown/write.ts";
import { decodeText, parseYaml } from "../config/parse-yaml.ts";
import { REPO_CONFIG_PATH, RepoConfig } from "../config/repository.ts";
import type { Admission, Ask } from "./admission.ts";
import { say } from "./start-run.ts";

/** The default branch's file, or else the owner's. */
export async function readRepoConfig(
  { thread }: Request,
  { channel }: Admission,
): Promise<Pick<Ask, "repoConfig" | "repoConfigFault">> {
  const [own, owners] = await Promise.all([
    channel.readFile(thread.repo, REPO_CONFIG_PATH),
    channel.readOwnersFile?.(thread.repo, REPO_CONFIG_PATH),
  ]);
  const file = own || !owners ? REPO_CONFIG_PATH : `${thread.repo.owner}/.github/${REPO_CONFIG_PATH}`;
  try {
    return { repoConfig: parseYaml(RepoConfig, decodeText(own ?? owners ?? Buffer.alloc(0)), file) };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    // The file may restrict what runs do, so we do not run on the defaults.
    const repoConfigFault = `Switchboard cannot run until its settings on the default branch are mended:\n\n${fenced(error.message.slice(0, 3000))}`;
    return { repoConfig: RepoConfig.parse({}), repoConfigFault };
  }
}

/** Each fault is told once in a thread, however many pushes meet it. */
export function reportFault(request: Request, fault: string, admission: Admission): Promise<true> {
  const id = `${threadKey(request.thread)}/config/${createHash("sha256").update(fault).digest("hex")}`;
  return say({ ...request, id }, fault, admission);
}
