// What the worker and the tool host say to each other, a line of JSON at a time.
import type { WorkspaceToolName } from "../protocol.ts";

/** What the operator adds to the environment of commands. */
export interface Surroundings {
  env: Record<string, string>;
  path: string[];
}

export interface ExecResult {
  exitCode: number;
  /** Base64. */
  stdout: string;
  stderr: string;
}

export interface ExecJob {
  op: "exec";
  argv: string[];
  /** Base64. */
  input: string;
  maxBytes: number;
}

/** Each is answered with a line that holds its `id` and either `result` or `error`. */
export type HostJob =
  /** Runs once for an id. It outlives the connection, and its reply is kept until `forget`. */
  | { op: "tool"; name: WorkspaceToolName; args: unknown }
  /** Asks for a tool's reply without ever starting it. */
  | { op: "again" }
  /** One of the worker's own commands. It ends with the connection. */
  | ExecJob;

export type HostRequest = { id: string } & (HostJob | { op: "abort" | "forget" | "ping" });

/** The most bytes that one job may carry in either direction. In base64 they still fit a line. */
export const MAX_PAYLOAD_BYTES = 20 * 2 ** 20;
