import { join } from "node:path";
import { z } from "zod";
import { inBox } from "../../harness/box/layout.ts";
import { Box } from "../../harness/sandbox/box.ts";
import type { BoxKind, BoxProcess } from "../../harness/sandbox/sandbox.ts";
import { Mirror } from "../../harness/workspace/mirror.ts";
import { ToolHost } from "../../harness/workspace/tool-host.ts";
import { fact, type Ledger } from "../../queue/ledger.ts";
import type { Services } from "./services.ts";

const boxFact = (kind: BoxKind) => fact(`${kind}-box`, z.string().regex(/^[\da-f]+$/));

/** One run's boxes. The ledger names each before it starts, so that none is ever orphaned. */
export class RunBoxes implements AsyncDisposable {
  readonly #ledger: Ledger;
  readonly #services: Services;
  #mirror: Promise<Mirror> | undefined;
  #agent: Promise<{ box: Box; process: BoxProcess }> | undefined;
  #toolHost: Promise<ToolHost> | undefined;

  constructor(ledger: Ledger, services: Services) {
    this.#ledger = ledger;
    this.#services = services;
  }

  mirror(signal: AbortSignal): Promise<Mirror> {
    const { git, channel } = this.#services;
    const { repo } = this.#ledger.lease.run.request.thread;
    return (this.#mirror ??= Mirror.open(
      git.at(join(git.dir, `${repo.id}.git`)),
      channel.remote(repo),
      signal,
    ));
  }

  agent(): Promise<{ box: Box; process: BoxProcess }> {
    return (this.#agent ??= this.#create("agent").then(async (box) => ({ box, process: await box.start() })));
  }

  toolHost(signal: AbortSignal): Promise<ToolHost> {
    return (this.#toolHost ??= this.mirror(signal).then(async ({ objects }) =>
      ToolHost.open(await this.#create("work"), this.#ledger.lease.token, [
        { source: objects, target: inBox.objects },
      ]),
    ));
  }

  async #create(kind: BoxKind): Promise<Box> {
    const box = new Box(this.#services.boxes, kind);
    await this.#ledger.set(boxFact(kind), box.id);
    return box.create();
  }

  /** Removes the boxes that the ledger names, whichever worker started them. */
  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.allSettled([this.#agent, this.#toolHost?.then((host) => host[Symbol.asyncDispose]())]);
    const removals = (["agent", "work"] as const).map(async (kind) => {
      const id = this.#ledger.get(boxFact(kind));
      if (id) await new Box(this.#services.boxes, kind, id).remove();
    });
    await Promise.all(removals);
  }
}
