import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { runParts } from "../../../app/web/pages/run.ts";
import { timelineOf } from "../../../app/web/timeline.ts";
import { callIdOf } from "../../../harness/box/protocol.ts";
import { aRun } from "../../support/records.ts";

const entry = (at, fields) =>
  JSON.stringify({ id: `e${at}`, timestamp: new Date(at).toISOString(), ...fields });
const said = (at, message) => entry(at, { type: "message", message });
const calling = (at, name, args) =>
  said(at, { role: "assistant", content: [{ type: "toolCall", id: `c${at}`, name, arguments: args }] });
const result = (at, of, text, isError = false) =>
  said(at, { role: "toolResult", toolCallId: `c${of}`, isError, content: [{ type: "text", text }] });

function render(session, events = [], run = aRun()) {
  const record = { run, session, events, ending: undefined, get: () => undefined };
  return runParts({ record, viewer: { repoIds: [], formKey: "k" }, children: [], isStopping: false });
}

test("refusals, takeovers and compactions are shown in the order that they happened", () => {
  const { steps } = render(
    [
      calling(10, "bash", { command: "rm" }),
      result(12, 10, "Refused: no", true),
      entry(30, { type: "compaction", summary: "So far", tokensBefore: 90_000 }),
    ],
    [
      { kind: "claimed", token: 1, host: "a", at: 1 },
      { kind: "tool-refused", callId: callIdOf("e10", "c10"), tool: "bash", reason: "no", at: 11 },
      { kind: "claimed", token: 2, host: "b", at: 20 },
    ],
  );
  expect(steps).toEqual(
    [/>refused</, /Taken over by a worker on host b/, /Compacted 90K/].map((one) =>
      expect.stringMatching(one),
    ),
  );
});

test("no text of a run becomes markup", async () => {
  const pieces = [
    "<x-evil>",
    '"',
    "' x-evil='",
    "[a](x-evil:b)",
    "<x-evil:b>",
    "![a](b)",
    '```x" x-evil="\n',
    "\n",
    "`",
    "&lt;x-evil>",
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1 }).map((parts) => parts.join(""));
  const staysText = (text) => {
    const run = aRun({ task: text, preset: text });
    run.request.subject.title = text;
    const session = [
      said(1, { role: "user", content: text }),
      said(2, {
        role: "assistant",
        errorMessage: text,
        content: [
          { type: "text", text },
          { type: "thinking", thinking: text },
        ],
      }),
      calling(3, text, { [text]: text }),
      result(4, 3, text),
      calling(5, "write", { content: text }),
      result(6, 5, ""),
    ];
    const { head, steps } = render(session, [{ kind: "note", text, at: 7 }], run);
    const tags = [head, ...steps]
      .join("")
      .match(/<[^>]*>/g)
      .map((tag) => tag.replace(/class="language-[^"]*"/, ""));
    expect(tags.filter((tag) => /x-evil|<img/.test(tag))).toEqual([]);
  };
  await fc.assert(fc.property(texts, staysText), { seed: 9, numRuns: 60 });
});

test("a 500-turn page does not grow with the size of its outputs", () => {
  const size = (chars) =>
    render(
      Array.from({ length: 500 }, (_, turn) => [
        calling(turn, "bash", { command: "ls" }),
        result(turn, turn, "x".repeat(chars)),
      ]).flat(),
    ).steps.join("").length;
  expect(size(50_000)).toBe(size(10_000));
});

test("the timeline accounts for every millisecond once", async () => {
  const calls = fc.array(fc.record({ kind: fc.constant("model-call"), at: fc.nat(1000), ms: fc.nat(300) }));
  const tiles = (events) => {
    const spans = timelineOf(100, events, []);
    expect(spans.map(({ from }) => from)).toEqual(spans.map((_, index) => spans[index - 1]?.to ?? 0));
    expect(spans.at(-1)?.to ?? 0).toBe(Math.max(100, ...events.map(({ at }) => at)) - 100);
  };
  await fc.assert(fc.property(calls, tiles), { seed: 9 });
});
