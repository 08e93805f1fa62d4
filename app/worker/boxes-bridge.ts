import type { Workspace } from "../../harness/workspace/workspace.ts";

export { RunBoxes } from "./run-boxes.ts";
export const putFile = (workspace: Workspace, name: string, bytes: Buffer, signal: AbortSignal) =>
  workspace.putFile(name, bytes, signal);
