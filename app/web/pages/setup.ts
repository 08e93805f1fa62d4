import { html } from "hono/html";
import { alert, card, type Html } from "./layout.ts";

export interface SetupForm {
  name: string;
  organisation: string;
  publicUrl: string;
  forwardUrl: string;
  keyName?: string;
}

export function setupPage(
  form: SetupForm,
  about: { state: string; github: string; keyNames: string[]; fault?: string },
): Html {
  return card(
    "Set up Switchboard",
    undefined,
    html`<p>
        This creates a private GitHub App on <b>${new URL(about.github).host}</b>. Its credentials stay on
        this machine.
        <small
          >For Enterprise Server, start again with <code>GITHUB_API_URL=https://HOST/api/v3</code>.</small
        >
      </p>
      ${alert(about.fault)}
      <form method="post" action="/setup">
        <input type="hidden" name="state" value="${about.state}" />
        ${
          about.keyNames.length > 0 &&
          html`<label
              >Provider<select name="keyName">
                ${about.keyNames.map((name) => html`<option ${name === form.keyName ? "selected" : ""}>${name}</option>`)}
              </select></label
            ><label
              >Model key<input type="password" name="key" required autocomplete="off" />
              <small
                >We try it with one tiny call. For another provider, write a switchboard.yml and start
                again.</small
              ></label
            >`
        }
        <label
          >Name of the app<input name="name" value="${form.name}" required maxlength="34" />
          <small
            >It must be unique on GitHub. <code>@switchboard</code> works whatever you choose.</small
          ></label
        >
        <label
          >Organisation<input name="organisation" value="${form.organisation}" />
          <small>The one that owns your repositories. Leave it empty for your own account.</small></label
        >
        <label
          >Address of this server<input type="url" name="publicUrl" value="${form.publicUrl}" required />
          <small>GitHub sends webhooks here, and links to runs point here.</small></label
        >
        <details ${form.forwardUrl || about.fault ? "open" : ""}>
          <summary>On a laptop, which GitHub cannot reach?</summary>
          <p>
            Put a tunnel's address above, or forward only the webhooks: start a channel at
            <a href="https://smee.io" target="_blank" rel="noreferrer">smee.io</a> and paste it here. Whoever
            runs that service, or learns the channel's address, can read your issues and comments, so use it
            for a trial only.
          </p>
          <label>Forwarding address<input type="url" name="forwardUrl" value="${form.forwardUrl}" /></label>
        </details>
        <button>Continue</button>
      </form>`,
  );
}

export function confirmPage(
  model: string,
  action: string,
  manifest: { default_permissions: Record<string, string> },
): Html {
  return card(
    "Create the app",
    undefined,
    html`<p class="alert good">The key works: ${model} answered.</p>
      <p>GitHub will ask you to confirm these permissions, and then send you back.</p>
      <table>
        ${Object.entries(manifest.default_permissions).map(
          ([name, level]) =>
            html`<tr>
              <td>${name.replaceAll("_", " ")}</td>
              <td class="muted">${level}</td>
            </tr>`,
        )}
      </table>
      <form method="post" action="${action}">
        <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}" />
        <p><button>Create it on GitHub</button></p>
      </form>`,
  );
}

export function donePage(
  appUrl: string,
  { forward, hiddenAt, fault }: { forward?: string; hiddenAt?: string; fault?: string },
): Html {
  return card(
    fault ? "The app exists, but cannot run yet" : "Switchboard is running",
    undefined,
    html`${alert(fault && `${fault}\n\nMend this, and start Switchboard again.`)}
      <p>
        Install the app on your repositories. Then open a pull request, or write
        <code>@switchboard help</code> in an issue.
      </p>
      ${hiddenAt && html`<p class="alert mild">This server listens on ${hiddenAt} only. Webhooks need a proxy or a tunnel to there, or a restart with <code>HOST=0.0.0.0</code>.</p>`}
      ${
        forward &&
        html`<p>Keep this running beside it, to forward the webhooks:</p>
          <pre>${forward}</pre>`
      }
      <p>
        <a class="button" href="${appUrl}/installations/new">Install the app</a>
        ${!fault && html`<a class="button quiet" href="/runs">See the runs</a>`}
      </p>`,
  );
}

export function lockedPage(): Html {
  return card(
    "Switchboard is not set up yet",
    undefined,
    html`<p>
      Open the link that the server printed. It works in one browser only. For a new one, start the server
      again.
    </p>`,
  );
}
