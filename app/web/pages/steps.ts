import { html, raw } from "hono/html";
import MarkdownIt from "markdown-it";
import { type Call, changeOf, gistOf, type Step } from "../transcript.ts";
import { compact, duration, type Html } from "./layout.ts";

/** More than this of any one text is a link away, which keeps a long run's page quick. */
const SHOWN_CHARS = 4000;

/** Emphasis, lists and code only. Markup, links and images stay the text that they are. */
const prose = new MarkdownIt({ html: false, breaks: true }).disable([
  "link",
  "image",
  "autolink",
  "reference",
  "table",
]);
export const asProse = (text: string) => html`<div class="prose">${raw(prose.render(text))}</div>`;

export interface StepView {
  /** The time from which steps are counted. */
  since: number;
  isLive: boolean;
  /** The address of the step's own page. Without it, nothing is cut. */
  wholeAt?: string;
}

export function showStep(step: Step, view: StepView): Html {
  const offset = html`<span class="offset">+${duration(step.at - view.since)}</span>`;
  switch (step.kind) {
    case "prompt":
      return html`<li class="step">
        ${fold(html`<b>Sent to the model</b>${offset}`, block(step.text, view), view)}
      </li>`;
    case "compaction": {
      const summary = html`<b>Compacted ${compact(step.tokensBefore)} tokens of context</b>${offset}`;
      return html`<li class="step marked">${fold(summary, block(step.summary, view), view)}</li>`;
    }
    case "notice":
      return html`<li class="step marked">
        <p class="heading"><b>${step.text}</b>${offset}</p>
      </li>`;
    case "turn":
      return html`<li class="step turn">
        <p class="heading"><span class="muted">Turn ${step.number}</span>${offset}</p>
        ${step.thinking && fold(html`<span class="muted">Thinking</span>`, block(step.thinking, view), view)}
        ${step.text && clipped(step.text, view, asProse)}
        ${step.error && html`<p class="alert">${step.error}</p>`}
        ${step.calls.map((call) => showCall(call, view))}
      </li>`;
  }
}

function showCall(call: Call, view: StepView): Html {
  const { tool, args, refusal, result, startedAt } = call;
  const [look, status] = refusal
    ? ["failed", "refused"]
    : !result
      ? view.isLive
        ? ["running", "running"]
        : ["stopped", "cut short"]
      : result.isError
        ? ["failed", "error"]
        : ["", startedAt ? duration(result.at - startedAt) : ""];
  const summary = html`<b>${tool}</b><code>${gistOf(call)}</code
    ><span class="offset ${look}">${status}</span>`;
  const patch = changeOf(call);
  const input = typeof args.command === "string" ? `$ ${args.command}` : JSON.stringify(args, undefined, 2);
  const body = patch
    ? clipped(patch, view, diff)
    : html`${block(input, view)}${result && block(result.text || "(no output)", view)}`;
  return html`<div class="call">${fold(summary, body, view, Boolean(patch || refusal))}</div>`;
}

const fold = (summary: Html, body: Html, { wholeAt }: StepView, open = false) =>
  html`<details ${open || !wholeAt ? "open" : ""}>
    <summary>${summary}</summary>
    ${body}
  </details>`;

const block = (text: string, view: StepView) => clipped(text, view, (shown) => html`<pre>${shown}</pre>`);

function clipped(text: string, { wholeAt }: StepView, show: (text: string) => Html): Html {
  if (!wholeAt || text.length <= SHOWN_CHARS) return show(text);
  const more = html`<a class="more" href="${wholeAt}">Show all ${compact(text.length)} characters</a>`;
  return html`${show(text.slice(0, SHOWN_CHARS).toWellFormed())}${more}`;
}

function diff(patch: string): Html {
  const looks: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
  const lines = patch.split("\n");
  return html`<pre class="diff">
${lines.map((line) => html`<span class="${looks[line.charAt(0)] ?? ""}">${line}</span>`)}</pre>`;
}
