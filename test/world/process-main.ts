// Switchboard as the CLI starts it, but on a clock that the parent process can move.
import { once } from "node:events";
import { interruption } from "../../app/main/interruption.ts";
import { Settings } from "../../app/main/settings.ts";
import { start } from "../../app/main/start.ts";
import { MovableClock } from "./movable-clock.ts";

if (process.env.TEST_FREEZE) await import("./freeze.ts");

const [role, ahead] = process.argv.slice(2);
const interrupted = interruption();
const clock = new MovableClock();
clock.advance(Number(ahead));
process.on("message", (ms) => {
  clock.advance(ms);
  process.send("moved");
});

{
  await using switchboard = await start(role, new Settings(process.env, process.cwd()), { clock });
  process.send(switchboard.url);
  await Promise.race([once(interrupted, "abort"), once(process, "disconnect")]);
}
if (process.connected) process.disconnect();
