import { html, raw } from "hono/html";
import { spendOf } from "../../../proxy/meter.ts";
import { fullName, type Row } from "../../../queue/history.ts";
import type { RunRecord } from "../../../queue/ledger.ts";
import type { Ending } from "../../../queue/records/ending.ts";
import { attachmentsFact } from "../../agents/reach/attachments.ts";
import { threadUrl } from "../../channels/github/urls.ts";
import { inheritedFact } from "../../worker/sessions.ts";
import type { Viewer } from "../sessions.ts";
import { ACTIVITIES, type Span, timelineOf } from "../timeline.ts";
import { type Log, stateOf, type Step, stepsOf } from "../transcript.ts";
import { alert, badge, button, compact, duration, figure, type Html, money, page, when } from "./layout.ts";
import { asProse, showStep } from "./steps.ts";

export interface RunView {
  record: RunRecord;
  viewer: Viewer;
  parent: Row | undefined;
  children: Row[];
  /** Someone has asked it to stop. */
  isStopping: boolean;
}

const ACTIVITY_NAMES = { waiting: "Queue", model: "Model", tools: "Tools", other: "Set-up and the rest" };
const BAR_WIDTH = 1000;

/** How much of a record has been shown. */
export const versionOf = ({ session, events }: Log) => `${session.length}-${events.length}`;

export function runPage(view: RunView): Html {
  const { record, viewer } = view;
  const { id, request, preset } = record.run;
  const { head, steps } = runParts(view);
  const live = html`<script
    type="module"
    src="/assets/live.js"
    data-events="/runs/${id}/events?seen=${versionOf(record)}"
  ></script>`;
  return page(
    `${preset}: ${request.subject.title}`,
    viewer,
    html`<p id="offline" class="alert mild" role="status" hidden>
        Reconnecting. If this stays, reload the page.
      </p>
      <div id="head">${raw(head)}</div>
      <h2>Transcript</h2>
      <ol id="steps">
        ${steps.map((step) => raw(step))}
      </ol>
      ${!record.ending && live}`,
  );
}

/** The page's changing parts. The first load and the stream both come from here, so live and replay cannot differ. */
export function runParts(view: RunView): { head: string; steps: string[] } {
  const { run, ending } = view.record;
  const steps = stepsOf(view.record);
  const how = { since: run.admittedAt, isLive: !ending };
  return {
    head: finished(showHead(view, steps)),
    steps: steps.map((step, index) =>
      finished(showStep(step, { ...how, wholeAt: `/runs/${run.id}/steps/${index}` })),
    ),
  };
}

export function stepPage({ run, ending }: RunRecord, step: Step, viewer: Viewer): Html {
  return page(
    run.request.subject.title,
    viewer,
    html`<p><a href="/runs/${run.id}">← ${run.request.subject.title}</a></p>
      <ol id="steps">
        ${showStep(step, { since: run.admittedAt, isLive: !ending })}
      </ol>`,
  );
}

/** Our templates hold no promises. */
const finished = (part: Html) => (part as Awaited<Html>).toString();

function showHead({ record, viewer, parent, children, isStopping }: RunView, steps: Step[]): Html {
  const { run, ending } = record;
  const { thread, subject, sender, trigger } = run.request;
  const spans = timelineOf(run.admittedAt, record.events, steps);
  const previous = record.get(inheritedFact)?.from;
  const files = record.get(attachmentsFact) ?? [];
  const stop = html`${!isStopping && button(`/runs/${run.id}/stop`, "Stop", viewer)}
  ${button(`/runs/${run.id}/stop?now`, "Stop now", viewer, "danger")}`;
  return html`<div class="title">
      <div>
        <p class="muted"><a href="${threadUrl(thread)}">${fullName(thread.repo)}#${thread.number}</a></p>
        <h1>${subject.title}</h1>
        <p class="facts">
          ${badge(stateOf(record))}<span>${run.preset}</span
          ><span>${run.model}${run.effort && ` (${run.effort})`}</span>
          ${when(run.admittedAt)}
        </p>
      </div>
      <div class="actions">
        ${!ending && stop}<a class="button quiet" href="/runs/${run.id}/session.jsonl">Export</a>
      </div>
    </div>
    ${ending ? showEnding(ending) : isStopping && html`<p class="alert mild">Stopping. The model may say where it got to.</p>`}
    <section class="card">
      <p class="muted">
        ${run.automatic ? `Started by a ${trigger.kind} from ${sender.login}` : `${sender.login} asked`}
      </p>
      ${asProse(run.task || `\`${run.preset}\``)}
      ${previous && html`<p>It continues the session of <a href="/runs/${previous}">an earlier run</a>.</p>`}
      ${parent && html`<p>Part of ${relative(parent)}</p>`}
      ${
        children.length > 0 &&
        html`<h2>Child runs</h2>
          <ul>
            ${children.map((child) => html`<li>${relative(child)}</li>`)}
          </ul>`
      }
      ${
        files.length > 0 &&
        html`<h2>Files</h2>
          <ul>
            ${files.map(({ name }, index) => html`<li><a href="/runs/${run.id}/files/${index}">${name}</a></li>`)}
          </ul>`
      }
    </section>
    <section class="card">${showFigures(record, steps, spans)}${showTimeline(spans)}</section>`;
}

const relative = ({ id, preset, state, dollars }: Row) =>
  html`<a href="/runs/${id}">${preset} ${id.slice(0, 8)}</a> ${badge(state)}
    ${dollars !== undefined && money(dollars)}`;

function showEnding(ending: Ending): Html | undefined {
  switch (ending.kind) {
    case "answered":
      return undefined;
    case "failed":
      return alert(ending.reason);
    case "limit":
      return html`<p class="alert mild">It stopped early, at its limit on ${ending.limit}.</p>`;
    case "stopped":
      return html`<p class="alert mild">Stopped by ${ending.by}. ${ending.reason}</p>`;
    case "steered":
      return html`<p class="alert mild">
        <a href="/runs/${ending.into}">The thread's live run</a> took this up.
      </p>`;
  }
}

function showFigures(record: RunRecord, steps: Step[], spans: Span[]): Html {
  const { tokens, dollars } = spendOf(record);
  const { budget } = record.run;
  const input = tokens.input + tokens.cacheRead + tokens.cacheWrite;
  const turns = steps.filter((step) => step.kind === "turn");
  return html`<dl class="figures">
    ${figure("Time", duration(spans.at(-1)?.to ?? 0), `of ${budget.minutes} min`)}
    ${figure("Cost", money(dollars), `of ${money(budget.dollars)}`)}
    ${figure("Turns", turns.length, `${turns.flatMap(({ calls }) => calls).length} tool calls`)}
    ${figure("Tokens", compact(input + tokens.output), `${compact(input)} in, ${compact(tokens.output)} out`)}
    ${figure("Cache hits", `${Math.round((100 * tokens.cacheRead) / (input || 1))}%`, "of input")}
  </dl>`;
}

function showTimeline(spans: Span[]): Html | undefined {
  const total = spans.at(-1)?.to;
  if (!total) return undefined;
  const x = (ms: number) => ((ms / total) * BAR_WIDTH).toFixed(1);
  const parts = ACTIVITIES.map((activity) => {
    const own = spans.filter((span) => span.activity === activity);
    const ms = own.reduce((sum, { from, to }) => sum + to - from, 0);
    const path = own.map(({ from, to }) => `M${x(from)} 0H${x(to)}V1H${x(from)}`).join("");
    return {
      shape: html`<path class="${activity}" d="${path}" />`,
      key: html`<li class="${activity}">${ACTIVITY_NAMES[activity]} <b>${duration(ms)}</b></li>`,
    };
  });
  return html`<svg
      class="timeline"
      viewBox="0 0 ${BAR_WIDTH} 1"
      preserveAspectRatio="none"
      role="img"
      aria-label="Where the time went"
    >
      ${parts.map(({ shape }) => shape)}
    </svg>
    <ul class="legend">
      ${parts.map(({ key }) => key)}
    </ul>`;
}
