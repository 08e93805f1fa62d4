import { MB } from "../sandbox/files.ts";
import type { Limits } from "../sandbox/sandbox.ts";

export const diskCap = ({ diskBytes }: Limits) =>
  `its cap of ${diskBytes / MB} MB of files (sandbox.limits.diskMegabytes)`;

/** Names the cap that a command's output shows it to have met, if any. */
export function capMet(output: string, limits: Limits): string | undefined {
  const end = output.slice(-2000);
  if (
    /fork: .*Resource temporarily unavailable|Cannot fork|spawn \S+ EAGAIN|pthread_create.*unavailable/.test(
      end,
    )
  ) {
    return `The box reached its cap of ${limits.processes} processes and threads (sandbox.limits.processes).`;
  }
  if (/File size limit exceeded|EFBIG|exited with code 153$/.test(end))
    return `The box reached ${diskCap(limits)}.`;
  if (
    /exited with code 137$|Cannot allocate memory|cannot allocate \d+|memory exhausted|out of memory|allocation failed|MemoryError/.test(
      end,
    )
  ) {
    return `Memory may have run out. On Docker the box has ${limits.memoryBytes / MB} MB of memory (sandbox.limits.memoryMegabytes).`;
  }
  return undefined;
}
