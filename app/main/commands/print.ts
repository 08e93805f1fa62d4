/** Text from people and models must not drive the terminal. */
const harmless = (text: string) => text.replaceAll(/[^\P{Cc}\n\t]/gu, "");

// A reader such as `head` may leave early, and a terminal may close.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

/** A command's result. */
export const say = (text: string) => void process.stdout.write(`${harmless(text)}\n`);
/** Progress and faults. */
export const tell = (text: string) => void process.stderr.write(`${harmless(text)}\n`);
/** For programs. */
export const sayExactly = (text: string) => void process.stdout.write(`${text}\n`);

export function columns(rows: string[][]): string {
  const width = (index: number) => Math.max(...rows.map((row) => row[index]?.length ?? 0));
  const widths = rows[0]?.map((_, index) => width(index)) ?? [];
  return rows
    .map((row) =>
      row
        .map((cell, index) => cell.padEnd(widths[index] ?? 0))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
}
