import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Environment } from "../app/main/settings.ts";

/** Every box has these already. */
const SYSTEM = /^\/(usr|bin|sbin|lib|lib64)(\/|$)/;
/** Set-up actions point these at a tool chain's files. */
const HOMES = ["JAVA_HOME", "GOROOT", "DOTNET_ROOT", "RUSTUP_HOME", "LD_LIBRARY_PATH"];

const isWithin = (inner: string, outer: string) => join(inner, "/").startsWith(join(outer, "/"));

/**
 * What a work box needs in order to use the programs on the job's PATH. Left out: the workspace and the top of RUNNER_TEMP,
 * where actions/checkout keeps its token, and whatever lies beside a `bin`, such as ~/.cargo/credentials.toml.
 */
export function toolChains(env: Environment): {
  mounts: string[];
  path: string[];
  env: Record<string, string>;
} {
  const real = (path: string | undefined) => (path && existsSync(path) ? [realpathSync(path)] : []);
  const workspace = real(env.GITHUB_WORKSPACE);
  const guarded = [
    ...workspace,
    ...real(env.RUNNER_TEMP),
    ...real(env.HOME),
    ...real("/tmp"),
    ...real("/etc"),
  ];
  const isSafe = (dir: string) =>
    /^\/[^:]+$/.test(dir) &&
    real(dir).some(
      (path) =>
        canBeReached(path) &&
        !guarded.some((one) => isWithin(one, path)) &&
        !workspace.some((one) => isWithin(path, one)),
    );

  const path = [...new Set(env.PATH?.split(":"))].filter(isSafe);
  const given: Environment = { RUSTUP_HOME: env.HOME && join(env.HOME, ".rustup"), ...env };
  const homes = HOMES.flatMap((name) =>
    given[name] && isSafe(given[name]) ? [[name, given[name]] as const] : [],
  );
  const libraries = path
    .filter((dir) => basename(dir) === "bin")
    .flatMap((dir) => ["lib", "lib64", "libexec"].map((name) => join(dirname(dir), name)));
  // What is in these leads to the packages beside them.
  const packages = path.filter((dir) => dir.endsWith("/node_modules/.bin")).map((dir) => dirname(dir));
  const wanted = [
    ...new Set([
      env.RUNNER_TOOL_CACHE ?? "",
      ...path,
      ...libraries,
      ...packages,
      ...homes.map(([, dir]) => dir),
    ]),
  ].filter((dir) => isSafe(dir) && !SYSTEM.test(dir));
  const mounts = wanted.filter((dir) => !wanted.some((other) => other !== dir && isWithin(dir, other)));
  return { mounts, path, env: Object.fromEntries(homes) };
}

/** Under root, boxes run as another user. */
function canBeReached(dir: string): boolean {
  if (process.getuid?.() !== 0 || dir === "/") return true;
  return (statSync(dir).mode & 0o001) !== 0 && canBeReached(dirname(dir));
}
