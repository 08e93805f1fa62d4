import { hash } from "node:crypto";
import { posix } from "node:path";
import { z } from "zod";
import { defineTool, type Tool } from "../../../harness/tool.ts";
import type { Workspace } from "../../../harness/workspace/workspace.ts";
import { type Ledger, setting } from "../../../queue/ledger.ts";
import { isConducted } from "../conductor/child.ts";
import type { RunContext } from "../preset.ts";
import { attachmentBlob, attachmentsFact } from "./attachments.ts";

const MB = 2 ** 20;
const MOST = { files: 10, bytesEach: 5 * MB, bytesInAll: 10 * MB };

/** `attach_file`, if there is a run page to serve the files, and an answer to link them from. */
export function attachFile({ run, ledger, secrets, runUrl }: RunContext, workspace: Workspace): Tool[] {
  if (!runUrl(run.id) || isConducted(run)) return [];
  const tool = defineTool({
    name: "attach_file",
    description: "Link a screenshot, log or other file of up to 5 MB from your answer.",
    parameters: z.object({ path: z.string() }),
    repeatable: true,
    async run({ path }, signal) {
      // Latin-1 keeps every byte as it is.
      const data = Buffer.from(
        secrets.redact((await workspace.readFile(path, MOST.bytesEach, signal)).toString("latin1")),
        "latin1",
      );
      const name = posix
        .basename(path)
        .replaceAll(/[^\p{L}\p{N}\p{M} ._()+-]/gu, "_")
        .slice(-100)
        .toWellFormed();
      await attach(ledger, name, data);
      return `Attached ${name}. A link to it will be added to your answer.`;
    },
  });
  return [tool];
}

/** Keeps a file with the run, once. Throws past the run's limits. */
export async function attach(ledger: Ledger, name: string, data: Buffer): Promise<void> {
  const file = { name, bytes: data.length, hash: hash("sha256", data) };
  const kept = ledger.get(attachmentsFact) ?? [];
  if (kept.some((old) => old.name === name && old.hash === file.hash)) return;
  if (kept.length >= MOST.files || kept.reduce((sum, { bytes }) => sum + bytes, file.bytes) > MOST.bytesInAll)
    throw new Error(`Refused: a run may attach ${MOST.files} files, of ${MOST.bytesInAll / MB} MB in all.`);
  await ledger.write(setting(attachmentsFact, [...kept, file]), { blob: attachmentBlob(kept.length), data });
}
