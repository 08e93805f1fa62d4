import { html } from "hono/html";
import type { Heartbeat } from "../../../queue/heartbeats.ts";
import {
  cursorOf,
  type Dimension,
  DIMENSIONS,
  type Filter,
  type Row,
  type SpendLine,
  State,
} from "../../../queue/history.ts";
import type { Viewer } from "../sessions.ts";
import { badge, button, duration, figure, type Html, money, page, STATE_NAMES, when } from "./layout.ts";

export const PAGE_SIZE = 25;
const TOP = 6;
const LABELS: Record<Dimension, string> = {
  repo: "Repository",
  person: "Person",
  preset: "Agent",
  model: "Model",
};

export interface RunsView {
  viewer: Viewer;
  filter: Filter;
  /** One more than a page, if there are more. */
  rows: Row[];
  days: string[];
  spend: SpendLine[];
  /** What the filters can be set to. */
  choices: Record<Dimension, string[]>;
  findings: { raised: number; fixed: number; dismissed: number };
  queue: { running: number; waiting: number; isPaused: boolean };
  /** For the operator alone. */
  fleet?: { workers: Heartbeat[]; undeliverable: number };
}

const linkTo = (query: Filter & { after?: string }) => `/runs?${new URLSearchParams(query).toString()}`;
const sum = (lines: SpendLine[], measure: SpendLine["measure"]) =>
  lines.reduce((total, line) => total + (line.measure === measure ? line.amount : 0), 0);

export function runsPage(view: RunsView): Html {
  const { viewer, queue, fleet, spend, days, findings } = view;
  const unpriced = sum(spend, "unpriced");
  const period = `in ${days.length} days`;
  const pause = queue.isPaused
    ? button("/runs/resume", "Resume", viewer)
    : button("/runs/pause", "Pause new runs", viewer, "quiet");
  return page(
    "Runs",
    viewer,
    html`<div class="title">
        <h1>Runs</h1>
        <div class="actions">${fleet && pause}</div>
      </div>
      ${queue.isPaused && html`<p class="alert mild">New runs are paused. Requests wait in the queue.</p>`}
      ${fleet?.workers.length === 0 && html`<p class="alert">No worker is alive, so nothing will run.</p>`}
      ${Boolean(fleet?.undeliverable) && html`<p class="alert">${fleet?.undeliverable} posts could not be delivered. <code>switchboard runs undelivered</code> says why.</p>`}
      <section class="card">
        <dl class="figures">
          ${figure("Running", queue.running, `${queue.waiting} waiting`)}
          ${figure("Ended", sum(spend, "runs"), period)}
          ${figure("Spent", money(sum(spend, "dollars")), unpriced ? `and ${unpriced} runs of unknown price` : period)}
          ${figure("Findings fixed", findings.fixed, `of ${findings.raised} raised`)}
          ${figure("Findings dismissed", findings.dismissed, `of ${findings.raised} raised`)}
        </dl>
        ${chart(days, spend)}
      </section>
      ${filters(view)} ${list(view)}
      ${spend.length > 0 && html`<div class="columns">${DIMENSIONS.map((dimension) => breakdown(dimension, view))}</div>`}
      ${fleet && workers(fleet.workers)}`,
  );
}

function chart(days: string[], spend: SpendLine[]): Html | undefined {
  const byDay = Map.groupBy(spend, ({ day }) => day);
  const amounts = days.map((day) => sum(byDay.get(day) ?? [], "dollars"));
  const most = Math.max(...amounts);
  if (most === 0) return undefined;
  const bars = amounts.map((amount, index) => {
    const height = Math.max(1, (100 * amount) / most).toFixed(1);
    return html`<rect
      class="${amount > 0 ? "model" : "other"}"
      x="${index + 0.12}"
      y="${100 - Number(height)}"
      width="0.76"
      height="${height}"
      ><title>${days[index]}: ${money(amount)}</title></rect
    >`;
  });
  return html`<svg
      class="chart"
      viewBox="0 0 ${days.length} 100"
      preserveAspectRatio="none"
      role="img"
      aria-label="Spend by day"
    >
      ${bars}
    </svg>
    <p class="axis">
      <span>${days[0]}</span><span>Daily, up to ${money(most)}</span><span>${days.at(-1)}</span>
    </p>`;
}

function filters({ filter, choices }: RunsView): Html {
  const select = (name: keyof Filter, label: string, values: string[], names: Record<string, string> = {}) =>
    html`<label
      >${label}<select name="${name}">
        <option value="">All</option>
        ${[...new Set([...values, filter[name] ?? []].flat())].map((value) => html`<option value="${value}" ${value === filter[name] ? "selected" : ""}>${Object.hasOwn(names, value) ? names[value] : value}</option>`)}
      </select></label
    >`;
  return html`<form class="filters" action="/runs">
    ${DIMENSIONS.map((name) => select(name, LABELS[name], choices[name]))}
    ${select("state", "State", State.options, STATE_NAMES)}<button>Filter</button>
  </form>`;
}

function list({ rows, filter }: RunsView): Html {
  if (rows.length === 0) {
    return Object.keys(filter).length > 0
      ? html`<p class="card empty">No run matches. <a href="/runs">Show all</a></p>`
      : html`<p class="card empty">
          No runs yet. Mention <code>@switchboard</code> on an issue, or open a pull request.
        </p>`;
  }
  const last = rows.length > PAGE_SIZE && rows[PAGE_SIZE - 1];
  const item = (row: Row) =>
    html`<li>
      ${badge(row.state)}
      <div>
        <a href="/runs/${row.id}">${row.title}</a>
        <p class="facts">
          <span>${row.repo}#${row.number}</span><span>${row.preset}</span
          ><span>${row.person}</span>${when(row.admittedAt)}
        </p>
      </div>
      <p class="amounts">
        ${row.dollars !== undefined && money(row.dollars)}<small
          >${row.ms !== undefined && duration(row.ms)}</small
        >
      </p>
    </li>`;
  return html`<ol class="card rows">
      ${rows.slice(0, PAGE_SIZE).map(item)}
    </ol>
    ${last && html`<p><a class="button quiet" href="${linkTo({ ...filter, after: cursorOf(last) })}">Older runs</a></p>`}`;
}

function breakdown(dimension: Dimension, { spend, filter }: RunsView): Html {
  const groups = [...Map.groupBy(spend, (line) => line[dimension])].toSorted(
    ([, a], [, b]) => sum(b, "dollars") - sum(a, "dollars"),
  );
  const rest = groups.slice(TOP).flatMap(([, lines]) => lines);
  const row = (name: Html | string, lines: SpendLine[]) =>
    html`<tr>
      <td>${name}</td>
      <td>${sum(lines, "runs")}</td>
      <td>${money(sum(lines, "unpriced") === sum(lines, "runs") ? null : sum(lines, "dollars"))}</td>
    </tr>`;
  return html`<section class="card">
    <table>
      <tr>
        <th>${LABELS[dimension]}</th>
        <th>Runs</th>
        <th>Spent</th>
      </tr>
      ${groups.slice(0, TOP).map(([name, lines]) => row(html`<a href="${linkTo({ ...filter, [dimension]: name })}">${name}</a>`, lines))}
      ${rest.length > 0 && row(`${groups.length - TOP} more`, rest)}
    </table>
  </section>`;
}

function workers(alive: Heartbeat[]): Html {
  return html`<section class="card">
    <table>
      <tr>
        <th>Worker</th>
        <th>Sandbox</th>
        <th>Busy</th>
      </tr>
      ${alive.map(
        ({ name, backend, busy, slots }) =>
          html`<tr>
            <td>${name}</td>
            <td>${backend}</td>
            <td>${busy} of ${slots}</td>
          </tr>`,
      )}
    </table>
  </section>`;
}
