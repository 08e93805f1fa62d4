import { readFileSync } from "node:fs";
import { z } from "zod";
import { fact } from "../../../queue/ledger.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import { tagged } from "../briefing.ts";
import type { Preset } from "../preset.ts";
import { changeMemory } from "../reach/memory/change-memory.ts";
import { remember } from "../reach/memory/notes.ts";

/** A run's `input`: our post, and the file that it was on. Its `task` is the person's reply. */
const Corrected = z.object({ post: z.string(), path: z.string().optional() });

/** Our post may echo a stranger's code or comment, so the model only chooses among the person's own sentences. */
const Lesson = z.object({ sentences: z.array(z.int()), aboutThisFile: z.boolean().nullish() });
const lessonFact = fact("lesson", Lesson);
const systemPrompt = readFileSync(new URL("prompt.md", import.meta.url), "utf8");

/** One model call, and no agent. */
export const reflect: Preset = {
  does: "keeps a correction as a note",
  internal: true,
  holdsNoSlot: true,
  startsFresh: true,
  systemPrompt,

  async begin({ run, ledger, store, ask, signal }) {
    const { request, rights, task } = run;
    const { post, path } = Corrected.parse(run.input);
    const author = request.sender.login;
    const sentences = sentencesOf(task);
    const prompt = paragraphs(
      tagged("message", { author: "the assistant", file: path }, post),
      tagged(
        "message",
        { author },
        sentences.map((sentence, index) => `${index + 1}. ${sentence}`).join("\n"),
      ),
    );
    const lesson = await ledger.remember(lessonFact, () =>
      ask({ name: "take_note", system: systemPrompt, prompt, schema: Lesson }, signal),
    );

    const note = sentences.filter((_, index) => lesson.sentences.includes(index + 1)).join(" ");
    if (note) {
      await changeMemory(store, request, (old) => {
        const { memory, says } = remember(
          old,
          note,
          { author, rights },
          lesson.aboutThisFile ? path : undefined,
        );
        return { memory, says: memory === old ? "" : says };
      });
    }
    return {
      prompt,
      tools: [],
      ending: { kind: "answered", text: note || "The reply held nothing to remember." },
    };
  },

  report: () => [],
};

function sentencesOf(text: string): string[] {
  // A line that was only wrapped does not end a sentence.
  const segments = new Intl.Segmenter("en", { granularity: "sentence" }).segment(
    text.replaceAll(/(?<!\n)\n(?![\n-])/g, " "),
  );
  return Array.from(segments, ({ segment }) => segment.trim()).filter(Boolean);
}
