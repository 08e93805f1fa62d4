import type { Job, RunContext } from "../preset.ts";

/** Adds what every preset has to its job. `job` is still being prepared, so look things up meanwhile. */
export function extend(_context: RunContext, job: Promise<Job>): Promise<Job> {
  return job;
}
