// The secrets that Switchboard makes for itself, in the data directory, for its owner's eyes only.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { messageOf, SetupError } from "../../queue/errors.ts";

const CREDENTIALS = "credentials.json";

/** The variables that the set-up page saved. */
export function readStored(dataDir: string): Record<string, string> {
  const file = join(dataDir, CREDENTIALS);
  try {
    return existsSync(file)
      ? z.record(z.string(), z.string()).parse(JSON.parse(readFileSync(file, "utf8")))
      : {};
  } catch (error) {
    // A parser's message would quote the file.
    throw new SetupError(
      `Cannot read ${file}: ${error instanceof SyntaxError ? "It is not JSON." : messageOf(error)}`,
    );
  }
}

export function store(dataDir: string, variables: Record<string, string>): void {
  create(dataDir, CREDENTIALS, JSON.stringify(variables, undefined, 2));
}

export function storedToken(dataDir: string, ifAbsent: "make" | "refuse"): string {
  const file = join(dataDir, "operator-token");
  if (!existsSync(file) && ifAbsent === "refuse")
    throw new SetupError(
      `There is no token in ${dataDir}. Run this as the server's user, with its environment.`,
    );
  if (!existsSync(file)) create(dataDir, "operator-token", randomBytes(32).toString("base64url"));
  return readFileSync(file, "utf8").trim();
}

function create(dataDir: string, name: string, text: string): void {
  try {
    mkdirSync(dataDir, { recursive: true });
    writeFileSync(join(dataDir, name), `${text}\n`, { mode: 0o600, flag: "wx", flush: true });
  } catch (error) {
    throw new SetupError(`Cannot write in SWITCHBOARD_DATA_DIR: ${messageOf(error)}`);
  }
}
