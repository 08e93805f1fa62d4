import { SetupError } from "../../../queue/errors.ts";
import type { CheckResult } from "../../../queue/records/pull-posts.ts";
import type { Request } from "../../../queue/records/request.ts";
import { fenced } from "../../channels/markdown/write.ts";
import { decodeText, parseYaml } from "../../config/parse-yaml.ts";
import { REPO_CONFIG_PATH, RepoConfig } from "../../config/repository.ts";
import type { Admission } from "../admission.ts";

/** Checks a pull request's copy of the repository's file, if it differs from the default branch's. */
export async function checkConfig(
  request: Request,
  head: string,
  { channel, runs }: Admission,
): Promise<void> {
  const { repo } = request.thread;
  const proposed = await channel.readFile(repo, REPO_CONFIG_PATH, head);
  if (!proposed || (await channel.readFile(repo, REPO_CONFIG_PATH))?.equals(proposed)) return;
  const result = judge(decodeText(proposed));
  await runs.answer({ ...request, id: `${repo.id}/config/${head}` }, [
    { kind: "check-ended", name: "Switchboard config", head, result },
  ]);
}

function judge(text: string): CheckResult {
  try {
    parseYaml(RepoConfig, text, REPO_CONFIG_PATH);
    return {
      conclusion: "success",
      title: "Valid",
      summary: "It takes effect once it is on the default branch.",
    };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return { conclusion: "failure", title: "Not valid", summary: fenced(error.message.slice(0, 3000)) };
  }
}
