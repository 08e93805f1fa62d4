import { addAbortListener } from "node:events";

/** Waits for `promise`, or throws the signal's reason if that comes first. The work itself goes on. */
export async function until<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  const outcome = Promise.withResolvers<Value>();
  promise.then(outcome.resolve, outcome.reject);
  if (signal.aborted) outcome.reject(signal.reason);
  using _ = addAbortListener(signal, () => outcome.reject(signal.reason));
  return await outcome.promise;
}
