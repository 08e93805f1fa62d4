import { gistOf, type Log, type Step, stepsOf } from "../../web/transcript.ts";

/** Prints a growing record's steps, each once. `gist` leaves out what the model says without calling a tool. */
export function narrator(print: (line: string) => void, detail: "all" | "gist"): (record: Log) => void {
  const told = new Set<string>();
  return (record) => {
    for (const [key, line] of stepsOf(record).flatMap((step) => linesOf(step, detail))) {
      if (!told.has(key)) print(line);
      told.add(key);
    }
  };
}

function linesOf(step: Step, detail: "all" | "gist"): [key: string, line: string][] {
  if (step.kind === "prompt") return [];
  if (step.kind !== "turn")
    return [
      [`${step.kind} ${step.at}`, `  ! ${step.kind === "notice" ? step.text : "The context was compacted."}`],
    ];
  const said = step.error ?? (detail === "all" || step.calls.length > 0 ? step.text : "");
  const lines = [
    said,
    ...step.calls.map((call) => `  > ${call.tool} ${gistOf(call).slice(0, 100)}`),
    ...step.calls.map(({ tool, refusal }) => refusal && `  ! ${tool} was refused: ${refusal}`),
  ];
  return lines.flatMap((line, index) => (line ? [[`${step.number} ${index}`, line]] : []));
}
