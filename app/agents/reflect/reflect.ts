import { readFileSync } from "node:fs";
import { z } from "zod";
import { fact } from "../../../queue/ledger.ts";
import { paragraphs } from "../../channels/markdown/write.ts";
import { tagged } from "../briefing.ts";
import type { Preset } from "../preset.ts";
import { changeMemory } from "../reach/memory/change-memory.ts";
import { plain, remember } from "../reach/memory/notes.ts";

/** A run's `input`: our post, and the file that it was on. Its `task` is the person's reply. */
export const Corrected = z.object({ post: z.string(), path: z.string().optional() });

const Lesson = z.object({ note: z.string().nullish(), aboutThisFile: z.boolean().nullish() });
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
    const prompt = paragraphs(
      tagged("message", { author: "the assistant", file: path }, post),
      tagged("message", { author }, task),
    );
    const { note, aboutThisFile } = await ledger.remember(lessonFact, () =>
      ask({ name: "take_note", system: systemPrompt, prompt, schema: Lesson }, signal),
    );

    // Our post may echo a stranger's code or comment, so the model only chooses. The words must be the person's own.
    const isTheirs = note && plain(note) && plain(task).includes(plain(note));
    if (isTheirs) {
      await changeMemory(store, request, (old) => {
        const { memory, says } = remember(old, note, { author, rights }, aboutThisFile ? path : undefined);
        return { memory, says: memory === old ? "" : says };
      });
    }
    return {
      prompt,
      tools: [],
      ending: { kind: "answered", text: isTheirs ? note : "The reply held nothing to remember." },
    };
  },

  report: () => [],
};
