import { once } from "node:events";
import { SetupError } from "../../queue/errors.ts";
import { readEnvironment, Settings } from "./settings.ts";
import { type Role, start } from "./start.ts";

const USAGE = `Usage: switchboard <command>

  up      Take webhooks and do the runs, in one process.
  app     Take webhooks only.
  worker  Do the runs only.
`;

async function serveUntilStopped(role: Role): Promise<void> {
  await using _ = await start(role, new Settings(readEnvironment(process.cwd()), process.cwd()));
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
}

const [command, ...rest] = process.argv.slice(2);
try {
  if ((command === "up" || command === "app" || command === "worker") && rest.length === 0) {
    await serveUntilStopped(command);
  } else if (command === "help" || command === "--help") {
    process.stdout.write(USAGE);
  } else {
    throw new SetupError(USAGE);
  }
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  process.stderr.write(`${error.message.trimEnd()}\n`);
  process.exitCode = 2;
}
