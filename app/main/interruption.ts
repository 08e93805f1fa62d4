/**
 * Aborts at the first signal that asks us to leave.
 * The listeners stay: execa kills the process if it finds that its own are the only ones.
 */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => controller.abort());
  return controller.signal;
}
