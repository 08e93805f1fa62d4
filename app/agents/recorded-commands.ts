import { z } from "zod";
import type { ToolCall, ToolResult } from "../../harness/box/protocol.ts";
import type { Tool } from "../../harness/tool.ts";
import { fact, type Ledger } from "../../queue/ledger.ts";

const MOST_KEPT = 200;
const COMMAND_CHARS = 2000;
const OUTPUT_CHARS = 1500;

/** `exitCode` is null for a command that did not finish. `output` is the end of it. */
export const RecordedCommand = z.object({
  number: z.number(),
  command: z.string(),
  exitCode: z.number().nullable(),
  output: z.string(),
});
export type RecordedCommand = z.infer<typeof RecordedCommand>;
export const commandsFact = fact("commands", z.array(RecordedCommand));

const Arguments = z.object({ command: z.string() });

/** What the tool itself said, without the notes that the workspace adds. */
export const textOf = ({ content: [first] }: ToolResult) => (first?.type === "text" ? first.text : "");

/** `bash`, with what it ran kept in the ledger, so that a post can cite a command by its number and not by the model's word. */
export function recording(bash: Tool, ledger: Ledger): Tool {
  const recorded = (run: Tool["run"]) => async (call: ToolCall, signal: AbortSignal) => {
    const { command } = Arguments.parse(call.args);
    const result = await run(call, signal);
    const text = textOf(result);
    // pi's tool puts this after all that the command wrote.
    const status = result.isError ? /\s{0,2}Command exited with code (\d+)$/.exec(text) : undefined;
    const kept = ledger.get(commandsFact) ?? [];
    const entry = {
      number: (kept.at(-1)?.number ?? 0) + 1,
      command:
        command.length > COMMAND_CHARS ? `${command.slice(0, COMMAND_CHARS).toWellFormed()}…` : command,
      exitCode: result.isError ? (status ? Number(status[1]) : null) : 0,
      output: text.slice(0, status?.index).trimEnd().slice(-OUTPUT_CHARS).toWellFormed(),
    };
    await ledger.set(commandsFact, [...kept, entry].slice(-MOST_KEPT));
    return {
      ...result,
      content: [...result.content, { type: "text" as const, text: `\n[command ${entry.number}]` }],
    };
  };
  return {
    ...bash,
    run: recorded(bash.run.bind(bash)),
    resume: bash.resume && recorded(bash.resume.bind(bash)),
  };
}

export function citedCommand(ledger: Ledger, number: number): RecordedCommand {
  const found = ledger.get(commandsFact)?.find((one) => one.number === number);
  if (!found) throw new Error(`You ran no command ${number}. Each result ends with its command's number.`);
  return found;
}

export const outcomeInWords = ({ exitCode }: RecordedCommand) =>
  exitCode === null ? "did not finish" : `exit code ${exitCode}`;
