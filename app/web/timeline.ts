import type { RecordedEvent } from "../../queue/records/event.ts";
import type { Step } from "./transcript.ts";

export const ACTIVITIES = ["waiting", "model", "tools", "other"] as const;

export interface Span {
  activity: (typeof ACTIVITIES)[number];
  /** Milliseconds since admission. */
  from: number;
  to: number;
}

/** Where the time went, from admission to the last thing recorded, with no gap and no overlap. */
export function timelineOf(admittedAt: number, events: RecordedEvent[], steps: Step[]): Span[] {
  const span = (activity: Span["activity"], from: number, to: number): Span => ({
    activity,
    from: from - admittedAt,
    to: to - admittedAt,
  });
  const last = [...events, ...steps].reduce((latest, { at }) => Math.max(latest, at), admittedAt);
  const known = [
    span("waiting", admittedAt, events.find(({ kind }) => kind === "claimed")?.at ?? admittedAt),
    ...events.flatMap((event) =>
      event.kind === "model-call" ? [span("model", event.at - event.ms, event.at)] : [],
    ),
    ...steps
      .flatMap((step) => (step.kind === "turn" ? step.calls : []))
      .flatMap(({ startedAt, result }) => (startedAt && result ? [span("tools", startedAt, result.at)] : [])),
    span("other", last, last),
  ];

  const spans: Span[] = [];
  let reached = 0;
  for (const { activity, from, to } of known.toSorted((a, b) => a.from - b.from)) {
    if (from > reached) spans.push({ activity: "other", from: reached, to: (reached = from) });
    if (to > reached) spans.push({ activity, from: reached, to: (reached = to) });
  }
  return spans;
}
