import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdir, rename, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";
import { join } from "node:path";

const ID_LENGTH = 8;
const randomId = () => randomBytes(ID_LENGTH / 2).toString("hex");

/**
 * A process that makes boxes in a data directory which others may share. A box's id starts with its maker's.
 * It shows that it lives by a socket, which works when it is paused and from another container.
 */
export class Maker {
  /** The boxes that it made and still answers for. */
  readonly held = new Set<string>();
  readonly #id = randomId();
  readonly #dir: string;

  private constructor(dir: string) {
    this.#dir = dir;
  }

  static async join(dir: string): Promise<Maker> {
    const maker = new Maker(dir);
    const path = join(dir, maker.#id);
    await once(
      createServer((socket) => socket.destroy())
        .listen(`${path}.new`)
        .unref(),
      "listening",
    );
    await rename(`${path}.new`, path);
    return maker;
  }

  newBoxId(): string {
    return this.#id + randomId();
  }

  /** Those of the boxes that no living maker answers for. Another maker looks after its own. */
  async unheld(boxIds: string[]): Promise<string[]> {
    const others = new Set<string>();
    for (const id of await readdir(this.#dir)) {
      if (id.length === ID_LENGTH && id !== this.#id && (await this.#lives(id))) others.add(id);
    }
    return boxIds.filter((id) => !this.held.has(id) && !others.has(id.slice(0, ID_LENGTH)));
  }

  async #lives(id: string): Promise<boolean> {
    const socket = connect(join(this.#dir, id));
    const refused = await once(socket, "connect").then(
      () => false,
      ({ code }: NodeJS.ErrnoException) => code === "ECONNREFUSED",
    );
    socket.destroy();
    if (refused) await rm(join(this.#dir, id), { force: true });
    return !refused;
  }
}
