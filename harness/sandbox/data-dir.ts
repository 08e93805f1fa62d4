import { randomBytes } from "node:crypto";
import { chmod, chown, mkdir, readFile, realpath, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SetupError } from "../../queue/errors.ts";
import { ensureDir } from "./files.ts";
import type { BoxUser } from "./sandbox.ts";

/** For a worker that runs as root. No distribution hands out ids in this range. */
const NOBODY_ELSE = 60901;
/** Linux allows 107 bytes for a socket's path, and ours add up to 45 to the directory's. */
const LONGEST_PATH = 62;

export interface DataDir {
  /** The same for every worker that shares the directory. */
  id: string;
  root: string;
  user: BoxUser;
  makers: string;
  trees: string;
  boxes: string;
  mirrors: string;
  runtime: string;
}

/** Makes the worker's directories. Only the worker can list them, and only the boxes' user can pass through. */
export async function prepareDataDir(root: string): Promise<DataDir> {
  if (Buffer.byteLength(root) > LONGEST_PATH) {
    throw new SetupError(
      `SWITCHBOARD_DATA_DIR holds sockets, so its path may be ${LONGEST_PATH} bytes at most: ${root}`,
    );
  }
  const uid = process.getuid?.() ?? 0;
  const user = uid === 0 ? { uid: NOBODY_ELSE, gid: NOBODY_ELSE } : { uid, gid: process.getgid?.() ?? uid };
  const make = async (path: string) => {
    await mkdir(path, { recursive: true });
    await chown(path, -1, user.gid);
    await chmod(path, uid === 0 ? 0o710 : 0o700);
    return path;
  };
  await make(root);
  const identity = join(root, "identity");
  await ensureDir(identity, (draft) => writeFile(join(draft, "id"), randomBytes(6).toString("hex")));
  return {
    id: await readFile(join(identity, "id"), "utf8"),
    root,
    user,
    makers: await make(join(root, "makers")),
    trees: await make(join(root, "trees")),
    boxes: await make(join(root, "boxes")),
    mirrors: await make(join(root, "mirrors")),
    runtime: await realpath(await make(join(root, "runtime"))),
  };
}
