import { join } from "node:path";
import { z } from "zod";
import { inBox } from "../../harness/box/layout.ts";
import type { AgentBox } from "../../harness/drive-spec.ts";
import { Box } from "../../harness/sandbox/box.ts";
import type { BoxKind } from "../../harness/sandbox/sandbox.ts";
import { type Checkout, checkOut } from "../../harness/workspace/checkout.ts";
import { Checkpoints } from "../../harness/workspace/checkpoints.ts";
import { Mirror } from "../../harness/workspace/mirror.ts";
import { remark } from "../../harness/workspace/remarks.ts";
import { ToolHost } from "../../harness/workspace/tool-host.ts";
import { type Site, Workspace } from "../../harness/workspace/workspace.ts";
import { messageOf } from "../../queue/errors.ts";
import { keys } from "../../queue/keys.ts";
import { fact, type Ledger } from "../../queue/ledger.ts";
import { until } from "../../queue/until.ts";
import type { Services } from "./services.ts";

const BoxId = z.string().regex(/^[\da-f]+$/);
const boxFact = (kind: BoxKind) => fact(`${kind}-box`, BoxId);
/** The last work box whose checkout was finished. */
const filledFact = fact("filled-box", BoxId);

const RESTARTED = "The work box was restarted. Its files are kept, but background processes are gone.";
const REBUILT =
  "The workspace was rebuilt on another machine from its last checkpoint. Your latest changes may be missing, so check git status and git log. Ignored files, files outside the checkout and background processes are gone.";
const BEGUN_AGAIN =
  "The workspace was lost and checked out afresh. Any change that you made and did not publish is gone.";

/** One run's boxes. The ledger names each before it is used, so that a successor finds it. */
export class RunBoxes implements AsyncDisposable {
  readonly #ledger: Ledger;
  readonly #services: Services;
  readonly #closing = new AbortController();
  readonly #news: string[] = [];
  #mirror: Promise<Mirror> | undefined;
  #agent: Promise<AgentBox> | undefined;
  #host: Promise<ToolHost> | undefined;
  #workspace: Workspace | undefined;
  #detached = false;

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

  /** The box that the ledger names, if it runs here and is of our version, or else a fresh one. */
  agent(): Promise<AgentBox> {
    return (this.#agent ??= (async () => {
      const box = this.#named("agent");
      const process = await box?.find();
      return box && process ? { box, process } : this.#freshAgent();
    })());
  }

  replaceAgent(): Promise<AgentBox> {
    return (this.#agent = this.#freshAgent());
  }

  /** Returns at once, so that the model can start while the files are found, made or rebuilt. */
  async workspace(checkout: Promise<Checkout>, signal: AbortSignal): Promise<Workspace> {
    return (this.#workspace ??= new Workspace(
      this.#site(checkout, AbortSignal.any([signal, this.#closing.signal])),
    ));
  }

  /** What became of the workspace, in words for the model, unless it has been told. */
  async lost(): Promise<string | undefined> {
    await this.#workspace?.ready;
    return this.#news.splice(0).join(" ") || undefined;
  }

  checkpoint(sessionLines: number): void {
    this.#workspace?.checkpoint(sessionLines);
  }

  /** Hangs up, and leaves the boxes at work for the next owner. */
  detach(): void {
    this.#detached = true;
    void this.#hangUp();
  }

  /** Ends all that runs in the boxes, for good. */
  async kill(): Promise<void> {
    await Promise.all([this.#ledger.lease.renew(), this.#hangUp()]);
    await Promise.all(this.#all().map((box) => box.kill()));
  }

  async #freshAgent(): Promise<AgentBox> {
    const box = await this.#replace("agent");
    return { box, process: await box.start() };
  }

  async #site(planned: Promise<Checkout>, signal: AbortSignal): Promise<Site> {
    const ledger = this.#ledger;
    const filled = ledger.get(filledFact);
    const named = this.#named("work");
    // A checkout that was cut short is not worth saving: no tool has run on it.
    const kept = named?.exists && named.id === filled ? named : undefined;
    const [host, mirror, checkout] = await until(
      Promise.all([(this.#host = this.#openHost(kept, signal)), this.mirror(signal), planned]),
      signal,
    );
    const bases = [checkout.commit, ...Object.values(checkout.tracking)];
    const site = {
      host,
      mirror,
      news: this.#news,
      checkpoints: new Checkpoints(host, ledger, bases, signal),
    };
    if (kept) {
      site.checkpoints.touch();
      return site;
    }

    if (ledger.lease.token > 1) await mirror.ensure(bases, signal);
    const gaps = await checkOut(host, mirror, checkout, signal);
    if (gaps) this.#news.push(gaps);
    if (checkout.restore) site.checkpoints.touch();
    if (filled) this.#news.push(await this.#rebuild(site));
    await Promise.all([
      ledger.set(filledFact, ledger.get(boxFact("work")) ?? ""),
      gaps && remark(ledger, "gaps", gaps),
    ]);
    return site;
  }

  async #rebuild({ checkpoints, mirror }: Site): Promise<string> {
    try {
      return (await checkpoints.restore(mirror)) ? REBUILT : BEGUN_AGAIN;
    } catch (error) {
      return `${BEGUN_AGAIN} Its checkpoint could not be restored: ${messageOf(error)}`;
    }
  }

  async #openHost(kept: Box | undefined, signal: AbortSignal): Promise<ToolHost> {
    const { clock, config } = this.#services;
    const { lease } = this.#ledger;
    const { objects } = await this.mirror(signal);
    const mounts = [
      { source: objects, target: inBox.objects },
      ...config.sandbox.mounts.map((path) => ({ source: path, target: path })),
    ];
    return ToolHost.open(kept ?? (await this.#replace("work")), {
      tenure: {
        token: lease.token,
        lost: AbortSignal.any([lease.lost, this.#closing.signal]),
        renew: () => lease.renew(),
      },
      clock,
      fittings: { mounts, env: { ...config.sandbox.env, SWITCHBOARD_PATH: config.sandbox.path.join(":") } },
      onRestart: () => this.#news.includes(RESTARTED) || this.#news.push(RESTARTED),
    });
  }

  /** The write is fenced, so only the run's owner gets as far as removing the old box. */
  async #replace(kind: BoxKind): Promise<Box> {
    this.#closing.signal.throwIfAborted();
    const [old, box] = [this.#named(kind), new Box(this.#services.boxes, kind)];
    await this.#ledger.set(boxFact(kind), box.id);
    if (old?.exists) await old.remove();
    return box.create();
  }

  #named(kind: BoxKind): Box | undefined {
    const id = this.#ledger.get(boxFact(kind));
    return id === undefined ? undefined : new Box(this.#services.boxes, kind, id);
  }

  #all(): Box[] {
    return [this.#named("agent"), this.#named("work")].filter((box) => box !== undefined);
  }

  async #hangUp(): Promise<void> {
    this.#closing.abort(new Error("The run's boxes are closed."));
    await Promise.allSettled([this.#agent, this.#host?.then((host) => host[Symbol.asyncDispose]())]);
  }

  /** Removes the boxes if the run has ended. Otherwise they are its next owner's. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.#hangUp();
    if (this.#detached || (await this.#services.redis.zscore(keys.live, this.#ledger.lease.run.id)) !== null)
      return;
    await Promise.all(this.#all().map((box) => box.remove()));
  }
}
