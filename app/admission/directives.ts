import { type Choices, Effort } from "../../queue/records/run.ts";
import { presets } from "../agents/presets.ts";
import { code } from "../channels/markdown/write.ts";
import type { Models } from "../config/models.ts";
import type { Directive } from "./parse-comment.ts";

/** The presets that people may ask for. */
export const askable = new Map(presets.entries().filter(([, { internal }]) => !internal));

export function listed(values: Iterable<string>): string {
  const all = [...values];
  return all.slice(0, 30).map(code).join(", ") + (all.length > 30 ? ` and ${all.length - 30} more` : "");
}

/** What a directive chooses, or a sentence that names the valid values. */
export function readDirective({ name, value }: Directive, models: Models): Choices | string {
  const word = value.toLowerCase();
  const invalid = (valid: string) => `${code(`${name}:${value.slice(0, 100)}`)} is not valid. Use ${valid}.`;
  switch (name) {
    case "agent":
      return askable.has(word) ? { preset: word } : invalid(`one of ${listed(askable.keys())}`);
    case "model": {
      const model = models.names.find((known) => known.toLowerCase() === word);
      return model ? { model } : invalid(`one of ${listed(models.names)}`);
    }
    case "effort": {
      const effort = Effort.safeParse(word).data;
      return effort ? { effort } : invalid(`one of ${listed(Effort.options)}`);
    }
    case "budget": {
      const [, dollars, time, unit] = /^(?:\$(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?)(m|mins?|h)?)$/.exec(word) ?? [];
      const minutes = Number(time) * (unit === "h" ? 60 : 1);
      if (Number(dollars) > 0) return { dollars: Number(dollars) };
      return minutes >= 1
        ? { minutes }
        : invalid("minutes, as in `budget:30m`, or dollars, as in `budget:$5`");
    }
  }
}
