import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import type { Server, Socket } from "node:net";
import { join } from "node:path";
import { execa } from "execa";
import { inBox } from "../box/layout.ts";
import type { BoxKind, BoxProcess, BoxUser, Mount, Sandbox } from "./sandbox.ts";

/** Where and how one worker makes its boxes. */
export interface BoxHost {
  sandbox: Sandbox;
  /** The parent of every box's directory. */
  dir: string;
  runtime: string;
  user: BoxUser;
}

/** What one box has beyond the usual. */
export interface Fittings {
  mounts?: Mount[];
  env?: Record<string, string>;
}

const ENVIRONMENT: Record<BoxKind, Record<string, string>> = {
  agent: { PI_OFFLINE: "1" },
  // pi looks for ripgrep under its own directory.
  work: {
    PI_OFFLINE: "1",
    PI_CODING_AGENT_DIR: inBox.runtime,
    CI: "true",
    GIT_TERMINAL_PROMPT: "0",
    GIT_LFS_SKIP_SMUDGE: "1",
  },
};

/** One box: its directory on the host, and the program in it. The directory outlives restarts of the program. */
export class Box {
  readonly id: string;
  readonly kind: BoxKind;
  readonly dir: string;
  readonly #host: BoxHost;

  constructor(host: BoxHost, kind: BoxKind, id = randomBytes(8).toString("hex")) {
    this.#host = host;
    this.kind = kind;
    this.id = id;
    this.dir = join(host.dir, id);
  }

  get logFile(): string {
    return join(this.dir, "log");
  }

  /** Makes the directory. The box owns only what it must write to. */
  create(): this {
    const { uid, gid } = this.#host.user;
    for (const dir of [this.dir, join(this.dir, "sockets")]) {
      mkdirSync(dir);
      chmodSync(dir, 0o755);
    }
    for (const { source, target } of this.#writable()) {
      if (target === inBox.log) writeFileSync(source, "");
      else mkdirSync(source);
      chownSync(source, uid, gid);
    }
    return this;
  }

  get exists(): boolean {
    return existsSync(this.dir);
  }

  get hasRun(): boolean {
    return this.runtime !== undefined;
  }

  /** The runtime that it was last started with. That names the version of its program, and so of the protocol. */
  get runtime(): string | undefined {
    const file = join(this.dir, "runtime");
    return existsSync(file) ? readFileSync(file, "utf8") : undefined;
  }

  /** Its program, if that still runs and is of our version. */
  async find(): Promise<BoxProcess | undefined> {
    return this.runtime === this.#host.runtime ? this.#host.sandbox.find(this) : undefined;
  }

  start({ mounts = [], env }: Fittings = {}): Promise<BoxProcess> {
    const { sandbox, runtime, user } = this.#host;
    const { id, kind, dir } = this;
    writeFileSync(join(dir, "runtime"), runtime);
    return sandbox.start({
      id,
      kind,
      dir,
      user,
      argv: [`${inBox.runtime}/bin/node`, `${inBox.runtime}/main.mjs`],
      env: { HOME: inBox.home, LANG: "C.UTF-8", ...env, ...ENVIRONMENT[kind] },
      cwd: kind === "work" ? inBox.workspace : "/tmp",
      mounts: [
        { source: join(runtime, kind), target: inBox.runtime },
        ...["passwd", "group", "hosts"].map((name) => ({
          source: join(runtime, "etc", name),
          target: `/etc/${name}`,
        })),
        { source: join(dir, "sockets"), target: inBox.sockets },
        ...this.#writable(),
        ...mounts,
      ],
    });
  }

  /** Opens the socket that the box dials while `token` is the highest. Disposing it drops every connection. */
  async listen(server: Server, token: number): Promise<Disposable> {
    const connections = new Set<Socket>();
    server.on("connection", (socket) =>
      connections.add(socket.on("close", () => connections.delete(socket))),
    );
    // Under another name first: the box dials the moment it sees the real one.
    const draft = join(this.dir, "sockets", `${token}.new`);
    await once(server.listen(draft), "listening");
    chmodSync(draft, 0o666);
    renameSync(draft, join(this.dir, "sockets", `${token}.sock`));
    return {
      [Symbol.dispose]() {
        server.close();
        for (const socket of connections) socket.destroy();
      },
    };
  }

  kill(): Promise<void> {
    return this.#host.sandbox.kill(this);
  }

  /** Kills the box and deletes its directory. With nothing left running in it, no link can be swapped under us. */
  async remove(): Promise<void> {
    await this.kill();
    const remove = () => execa("rm", ["-rf", "--", this.dir]);
    await remove().catch(async () => {
      // A command may have left read-only directories. `chmod -R` does not follow links.
      await execa("chmod", ["-R", "u+rwX", "--", this.dir]);
      await remove();
    });
  }

  #writable(): Mount[] {
    const own =
      this.kind === "agent" ? (["log", inBox.log] as const) : (["workspace", inBox.workspace] as const);
    // On disk, because a tmpfs would count against the box's memory.
    return [["tmp", "/tmp"] as const, own].map(([name, target]) => ({
      source: join(this.dir, name),
      target,
      writable: true,
    }));
  }
}
