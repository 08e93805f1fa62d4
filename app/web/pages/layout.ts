import { html } from "hono/html";
import type { State } from "../../../queue/history.ts";
import type { Viewer } from "../sessions.ts";

export type Html = ReturnType<typeof html>;

export function page(title: string, viewer: Viewer | undefined, main: Html): Html {
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · Switchboard</title>
        <link rel="icon" href="/assets/icon.svg" />
        <link rel="stylesheet" href="/assets/base.css" />
        <link rel="stylesheet" href="/assets/runs.css" />
      </head>
      <body>
        <a class="skip" href="#main">Skip to the content</a>
        <header class="top">
          <a class="brand" href="/runs"
            ><img src="/assets/icon.svg" alt="" width="24" height="24" />Switchboard</a
          >
          ${viewer && html`<span class="muted">${nameOf(viewer)}</span>${button("/sign-out", "Sign out", viewer, "quiet")}`}
        </header>
        <main id="main">${main}</main>
      </body>
    </html>`;
}

export const nameOf = (viewer: Viewer) => viewer.person?.login ?? "operator";

/** A button that changes something. Another site cannot know the value that it carries. */
export function button(action: string, label: string, { formKey }: Viewer, look = ""): Html {
  return html`<form method="post" action="${action}">
    <input type="hidden" name="formKey" value="${formKey}" /><button class="${look}">${label}</button>
  </form>`;
}

/** A page with one thing to say or ask. */
export function card(title: string, viewer: Viewer | undefined, body: Html): Html {
  return page(
    title,
    viewer,
    html`<section class="card narrow">
      <h1>${title}</h1>
      ${body}
    </section>`,
  );
}

export function alert(text: string | undefined): Html | undefined {
  return text ? html`<p class="alert" role="alert"><span>${text}</span></p>` : undefined;
}

export const STATE_NAMES: Record<State, string> = {
  waiting: "Waiting",
  running: "Running",
  answered: "Done",
  limit: "Hit a limit",
  stopped: "Stopped",
  failed: "Failed",
  steered: "Follow-up",
};

export const badge = (state: State) => html`<span class="badge ${state}">${STATE_NAMES[state]}</span>`;

export const figure = (label: string, value: string | number, note?: string) =>
  html`<div>
    <dt>${label}</dt>
    <dd>${value}${note && html`<small>${note}</small>`}</dd>
  </div>`;

export function when(at: number): Html {
  const iso = new Date(at).toISOString();
  return html`<time datetime="${iso}">${iso.slice(0, 16).replace("T", " ")} UTC</time>`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 1 : 0)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function money(dollars: number | null): string {
  return dollars === null ? "unknown" : `$${dollars.toFixed(dollars > 0 && dollars < 0.1 ? 3 : 2)}`;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const compact = (amount: number) => COMPACT.format(amount);
