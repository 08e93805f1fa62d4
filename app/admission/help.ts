import { presets } from "../agents/presets.ts";
import { paragraphs } from "../channels/markdown/write.ts";

export function help(): string {
  return paragraphs(
    "Write `@switchboard`, any directives, and then your request.",
    [
      ...presets.entries().map(([name, { does }]) => `- \`agent:${name}\` ${does}.`),
      "- `model:<provider/model>` and `effort:<low|medium|high|xhigh|max>` choose the model.",
      "- `budget:30m` or `budget:$5` lowers the run's limits.",
    ].join("\n"),
    "`@switchboard review` on its own reviews a pull request.",
  );
}
