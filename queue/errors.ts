export function messageOf(error: unknown): string {
  return Error.isError(error) ? error.message : String(error);
}

/** A fault in the operator's set-up. Its message names the fix and is printed without a stack. */
export class SetupError extends Error {}

/** A write was refused because another worker now owns the run, or the run has ended. */
export class LeaseLostError extends Error {
  constructor(runId: string) {
    super(`The lease on run ${runId} is no longer held.`);
  }
}
