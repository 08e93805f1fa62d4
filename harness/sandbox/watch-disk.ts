import { statfs } from "node:fs/promises";
import { type Clock, SECOND, sleep } from "../../queue/clock.ts";
import type { Box } from "./box.ts";
import { MB, sizeOf } from "./files.ts";

const LOOK_MS = SECOND / 4;
const FEWEST_LOOKS = 12;
/** Counts that nothing prompted take this share of the time at most. */
const COUNTING_SHARE = 0.01;
/** Room for the commands that clean up. */
const SLACK_BYTES = 8 * MB;

/**
 * Calls `halt` each time the box's files grow past its cap, until `signal` aborts. `halt` ends the box's processes, and
 * calls `whileDown` before any more start. Counting files is slow, so between counts we watch the disk as a whole.
 */
export async function watchDisk(
  box: Box,
  clock: Clock,
  signal: AbortSignal,
  halt: (whileDown: () => Promise<void>) => Promise<void>,
): Promise<never> {
  const cap = box.limits.diskBytes;
  const freeBytes = () => statfs(box.dir).then(({ bavail, bsize }) => bavail * bsize);
  let [atMost, allowed, looksLeft, free] = [0, cap, FEWEST_LOOKS, await freeBytes()];
  for (;;) {
    await sleep(clock, LOOK_MS, signal);
    const before = free;
    free = await freeBytes();
    atMost += Math.max(0, before - free);
    if (atMost <= allowed && --looksLeft > 0) continue;

    const began = performance.now();
    atMost = await sizeOf(box.dir);
    looksLeft = Math.max(FEWEST_LOOKS, (performance.now() - began) / COUNTING_SHARE / LOOK_MS);
    if (atMost <= allowed) allowed = Math.max(cap, Math.min(allowed, atMost + SLACK_BYTES));
    else await halt(async () => void (allowed = (atMost = await sizeOf(box.dir)) + SLACK_BYTES));
  }
}
