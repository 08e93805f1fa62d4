import { messageOf } from "../../queue/errors.ts";
import type { ToolHost } from "./tool-host.ts";

const SET_UP_SECONDS = 20 * 60;
const START_SECONDS = 2 * 60;

// Output goes to a file, so that a daemon does not hold our pipe open.
const each = (log: string, seconds: number) => `
  for command do
    timeout --foreground -k 5 ${seconds} bash -ec "$command" >${log} 2>&1 </dev/null || {
      [ $? != 124 ] || echo 'It did not end within ${seconds / 60} minutes.' >>${log}
      { printf '$ %.300s\\n' "$command"; tail -c 1500 ${log}; } >&2
      exit 1
    }
  done`;

// What the commands make is not the agent's work, so git is told to overlook it, and tracked files are put back.
const TIDILY = `
  others() { git ls-files -z --others --exclude-standard --directory --no-empty-directory | tr '\\n\\0' '?\\n' | sort; }
  before=$(mktemp); others > "$before"; edited=$(git diff --name-only)
  tidy() {
    mkdir -p .git/info
    others | comm -13 "$before" - | sed 's/[][*\\\\ ]/\\\\&/g; s|^|/|' >> .git/info/exclude
    [ -n "$edited" ] || git diff --quiet || git checkout --quiet -- .
  }
  trap tidy EXIT; trap 'exit 143' TERM`;

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Runs a repository's `setup:`. Throws the end of the output of the command that failed. */
export async function runSetUp(host: ToolHost, commands: string[], signal: AbortSignal): Promise<void> {
  // For install scripts that download with Node. It is not set for a test suite, whose requests it would change.
  const script = `export NODE_USE_ENV_PROXY=1${TIDILY}${each("/tmp/setup.log", SET_UP_SECONDS)}`;
  if (commands.length > 0) await host.shell(script, commands, signal);
}

/** Runs a repository's `start:`, unless the box has done so since it last started. Returns what went wrong, if anything. */
export async function startServices(
  host: ToolHost,
  commands: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  if (commands.length === 0) return undefined;
  const command = `set -- ${commands.map(quoted).join(" ")}${TIDILY}${each("/tmp/start.log", START_SECONDS)}`;
  try {
    // The box runs a tool once for each id, and this one is never forgotten.
    const { isError, content } = await host.tool("start", "bash", { command }, signal);
    return isError
      ? content
          .map((part) => (part.type === "text" ? part.text : ""))
          .join("")
          .slice(-2000)
      : undefined;
  } catch (error) {
    signal.throwIfAborted();
    return messageOf(error).slice(-2000);
  }
}
