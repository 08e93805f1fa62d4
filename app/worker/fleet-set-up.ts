import type { Fittings } from "../../harness/sandbox/box.ts";
import { MAX_PAYLOAD_BYTES } from "../../harness/box/work/protocol.ts";
import { LIST_FILES, type Recipe, recipeFor } from "../../harness/workspace/recipe.ts";
import { remark } from "../../harness/workspace/remarks.ts";
import { runSetUp, startServices } from "../../harness/workspace/set-up.ts";
import type { ToolHost } from "../../harness/workspace/tool-host.ts";
import type { Preparation } from "../../harness/workspace/workspace.ts";
import { messageOf } from "../../queue/errors.ts";
import type { Ledger } from "../../queue/ledger.ts";
import { until } from "../../queue/until.ts";
import { fenced, paragraphs } from "../channels/markdown/write.ts";
import type { RepoConfig } from "../config/repository.ts";
import { setUpFact } from "./fleet-facts.ts";

export interface SetUpNeeds {
  host: ToolHost;
  ledger: Ledger;
  repoConfig: RepoConfig;
  fittings: Fittings;
  news: string[];
  signal: AbortSignal;
}

/** A run's `setup:` and `start:`, done when a tool first needs them. A failure is reported, and the run goes on. */
export class RunSetUp implements Preparation {
  readonly #needs: SetUpNeeds;
  #recipe: Promise<Recipe | undefined>;
  #installed: Promise<void> | undefined;
  #starting: Promise<string | undefined> | undefined;
  #startFault: string | undefined;

  constructor(needs: SetUpNeeds, known: Recipe | undefined) {
    this.#needs = needs;
    this.#recipe = known ? Promise.resolve(known) : this.#read();
  }

  /** Whether there is anything to install. */
  async hasCommands(): Promise<boolean> {
    return Boolean((await this.#recipe)?.commands.length);
  }

  reconsider(): void {
    this.#recipe = this.#read();
    this.#installed = undefined;
  }

  install(signal: AbortSignal): Promise<void> {
    return (this.#installed ??= this.#install(signal).catch((error: unknown) => {
      this.#installed = undefined;
      throw error;
    }));
  }

  async start(signal: AbortSignal): Promise<void> {
    const { host, repoConfig } = this.#needs;
    // A turn's calls come together.
    this.#starting ??= startServices(host, repoConfig.start, this.#needs.signal).finally(
      () => (this.#starting = undefined),
    );
    const fault = await until(this.#starting, signal);
    if (!fault || fault === this.#startFault) return;
    this.#startFault = fault;
    await this.#report("start", fault);
  }

  /** Nothing if the box cannot list the files, which the tool that comes next will show. */
  #read(): Promise<Recipe | undefined> {
    const { host, repoConfig, fittings, signal } = this.#needs;
    return host.shell(`git "$@" HEAD`, LIST_FILES, signal, { maxBytes: MAX_PAYLOAD_BYTES }).then(
      (listing) => recipeFor(listing.toString(), repoConfig, fittings),
      () => repoConfig.setup && { commands: repoConfig.setup, key: "unlisted" },
    );
  }

  async #install(signal: AbortSignal): Promise<void> {
    const { host, ledger } = this.#needs;
    const recipe = await until(this.#recipe, signal);
    if (!recipe?.commands.length || recipe.key === ledger.get(setUpFact)) return;
    try {
      await runSetUp(host, recipe.commands, signal);
    } catch (error) {
      AbortSignal.any([signal, this.#needs.signal]).throwIfAborted();
      await this.#report("setup", messageOf(error));
    }
    await ledger.set(setUpFact, recipe.key);
  }

  #report(key: "setup" | "start", output: string): Promise<void> {
    const text = paragraphs(
      `The repository's \`${key}:\` commands failed, so the run went on without them.`,
      fenced(output),
    );
    this.#needs.news.push(text);
    return remark(this.#needs.ledger, key, text);
  }
}
