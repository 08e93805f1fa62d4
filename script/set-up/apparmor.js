import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { IS_ROOT, run, which } from "./step.js";

const RESTRICTION = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
const PROFILE = "/etc/apparmor.d/switchboard-bwrap";
const NOBODY = 65_534;

/**
 * Ubuntu 24.04 and later let a program make user namespaces only if an AppArmor profile says so.
 * @returns {import("./step.js").Step[]}
 */
export function apparmorSteps() {
  const bwrap = which("bwrap");
  if (!bwrap || !existsSync(RESTRICTION) || readFileSync(RESTRICTION, "utf8").trim() !== "1") return [];
  const user = IS_ROOT ? { uid: NOBODY, gid: NOBODY } : {};
  if (spawnSync(bwrap, ["--unshare-all", "--ro-bind", "/", "/", "true"], { ...user, cwd: "/" }).status === 0)
    return [];

  const sudo = IS_ROOT ? [] : ["sudo"];
  const profile = `abi <abi/4.0>,\nprofile switchboard-bwrap "${realpathSync(bwrap)}" flags=(unconfined) {\n  userns,\n}\n`;
  return [
    {
      says: `an AppArmor profile that lets ${bwrap} make user namespaces, as ${PROFILE}${IS_ROOT ? "" : " (with sudo)"}`,
      take() {
        run([...sudo, "tee", PROFILE], profile);
        run([...sudo, "apparmor_parser", "--replace", PROFILE]);
      },
    },
  ];
}
