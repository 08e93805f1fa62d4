import { statfs } from "node:fs/promises";
import { type Clock, SECOND, sleep } from "../../queue/clock.ts";
import type { Box } from "./box.ts";
import { MB, sizeOf } from "./files.ts";

const LOOK_MS = SECOND / 4;
const LOOKS_BETWEEN_COUNTS = 120;
/** Room for the commands that clean up. */
const SLACK_BYTES = 8 * MB;

/**
 * Calls `onOver` each time the box's files grow past its cap, until `signal` aborts.
 * Counting them is slow, so it is done when the disk as a whole has filled enough for that to be possible.
 */
export async function watchDisk(
  box: Box,
  clock: Clock,
  signal: AbortSignal,
  onOver: () => Promise<void>,
): Promise<never> {
  const cap = box.limits.diskBytes;
  const freeBytes = () => statfs(box.dir).then(({ bavail, bsize }) => bavail * bsize);
  let [atMost, allowed, free] = [0, cap, await freeBytes()];
  for (let look = 1; ; look++) {
    await sleep(clock, LOOK_MS, signal);
    const before = free;
    free = await freeBytes();
    atMost += Math.max(0, before - free);
    // The first count comes early, for the files that the box began with.
    if (atMost <= allowed && look % LOOKS_BETWEEN_COUNTS !== 12) continue;
    atMost = await sizeOf(box.dir);
    if (atMost <= cap) allowed = cap;
    if (atMost <= allowed) continue;
    await onOver();
    allowed = (await sizeOf(box.dir)) + SLACK_BYTES;
  }
}
