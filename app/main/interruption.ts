/**
 * Aborts at the first SIGINT or SIGTERM. A second SIGINT ends the process at once.
 * The listeners stay: execa kills the process if it finds that its own are the only ones.
 */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  process.on("SIGTERM", () => controller.abort());
  process.on("SIGINT", () => (controller.signal.aborted ? process.exit(2) : controller.abort()));
  return controller.signal;
}
