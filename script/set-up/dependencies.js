import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { ROOT, run, SetUpFailed } from "./step.js";

/**
 * @param {string} file
 * @returns {Record<string, { version?: string, optional?: boolean, dev?: boolean } | undefined>}
 */
const packagesIn = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {});

/**
 * Only a checkout has a lockfile. An installed package got its dependencies when it was installed.
 * @param {"include" | "omit"} dev What to do about the dependencies that only tests need.
 * @returns {import("./step.js").Step[]}
 */
export function dependencySteps(dev) {
  const installed = packagesIn(join(ROOT, "node_modules/.package-lock.json"));
  const stale = Object.entries(packagesIn(join(ROOT, "package-lock.json"))).some(
    ([path, wanted]) =>
      path &&
      wanted?.version !== installed[path]?.version &&
      (installed[path] || !(wanted?.optional || (wanted?.dev && dev === "omit"))),
  );
  const hasDev = Object.values(installed).some((one) => one?.dev);
  const take = () =>
    run([
      "npm",
      "ci",
      "--ignore-scripts",
      `--${hasDev ? "include" : dev}=dev`,
      "--include=optional",
      "--no-audit",
      "--no-fund",
      "--loglevel=error",
    ]);
  return stale ? [{ says: "the npm dependencies and Node 24, into node_modules", take }] : [];
}

/** The Node that our code runs on, whichever one started us. */
export function node24() {
  try {
    const manifest = createRequire(join(ROOT, "/")).resolve(`node-linux-${process.arch}/package.json`);
    return join(dirname(manifest), "bin/node");
  } catch {
    if (Number.parseInt(process.versions.node) >= 24) return process.execPath;
    throw new SetUpFailed(
      "Switchboard needs Node 24. Install it, or reinstall with npm's optional dependencies.",
    );
  }
}
