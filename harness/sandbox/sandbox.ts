export type BoxKind = "agent" | "work";

export interface Mount {
  source: string;
  target: string;
  writable?: boolean;
}

export interface BoxSpec {
  id: string;
  /** The box's directory on the host, where a back end may keep notes. The box cannot see it. */
  dir: string;
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  mounts: Mount[];
  user: BoxUser;
  limits: Limits;
  /** For a back end that has images. It has a default of its own. */
  image?: string;
}

export interface Limits {
  memoryBytes: number;
  cpus: number;
  processes: number;
  /** No one file can be larger. `watchDisk` holds all of a box's files to it. */
  diskBytes: number;
}

/** Never root. */
export interface BoxUser {
  uid: number;
  gid: number;
}

export interface BoxProcess {
  /** Resolves, with the end of its error output, when the box stops. Aborting `signal` ends the wait. */
  exited(signal: AbortSignal): Promise<string>;
}

/** A way to run a program with no network, no capabilities and a read-only root, seeing only its mounts. */
export interface Sandbox {
  name: "docker" | "bubblewrap";
  /** The box is detached: it outlives this process. */
  start(spec: BoxSpec): Promise<BoxProcess>;
  /** A running box, whoever started it. */
  find(box: Pick<BoxSpec, "id" | "dir">): Promise<BoxProcess | undefined>;
  /** The ids of this data directory's boxes that the back end has a record of, outside their directories. */
  list(): Promise<string[]>;
  /** Resolves once every process in the box is gone. Does nothing if there is no such box. */
  kill(box: Pick<BoxSpec, "id" | "dir">): Promise<void>;
}
