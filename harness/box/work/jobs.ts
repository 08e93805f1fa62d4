import { exec } from "./exec.ts";
import type { HostJob } from "./protocol.ts";
import { runTool } from "./tools.ts";

interface Job {
  stop: AbortController;
  outcome: Promise<{ result: unknown } | { error: string }>;
}

const UNKNOWN = { error: "Interrupted: this call was cut short, and may or may not have taken effect." };

function begin(work: (signal: AbortSignal) => Promise<unknown>): Job {
  const stop = new AbortController();
  const outcome = work(stop.signal).then(
    (result) => ({ result }),
    (error: unknown) => ({ error: Error.isError(error) ? error.message : String(error) }),
  );
  return { stop, outcome };
}

/** What the tool host is running, and the results that no ledger has yet. */
export class Jobs {
  readonly #tools = new Map<string, Job>();
  readonly #execs = new Map<string, Job>();

  async perform(id: string, job: HostJob): Job["outcome"] {
    if (job.op === "exec") {
      const started = begin((signal) => exec(job, signal));
      this.#execs.set(id, started);
      return started.outcome.finally(() => this.#execs.delete(id));
    }
    if (job.op === "tool" && !this.#tools.has(id)) {
      this.#tools.set(
        id,
        begin((signal) => runTool(job.name, job.args, signal)),
      );
    }
    return this.#tools.get(id)?.outcome ?? UNKNOWN;
  }

  abort(id: string): void {
    (this.#tools.get(id) ?? this.#execs.get(id))?.stop.abort();
  }

  forget(id: string): void {
    this.#tools.delete(id);
  }

  /** Ends the commands of a worker that has gone, so that its successor's do not meet them. */
  async endExecs(): Promise<void> {
    for (const { stop } of this.#execs.values()) stop.abort();
    await Promise.all(Array.from(this.#execs.values(), ({ outcome }) => outcome));
  }
}
