import { setTimeout as sleep } from "node:timers/promises";

/** Waits until `look` gives something truthy, and returns that. The limit only turns a hang into a message. */
export async function eventually(look, explain = () => `${look}`, limitMs = 30_000) {
  for (const giveUp = Date.now() + limitMs; Date.now() < giveUp; await sleep(10)) {
    const seen = await look();
    if (seen) return seen;
  }
  throw new Error(`This never happened: ${explain()}`);
}
