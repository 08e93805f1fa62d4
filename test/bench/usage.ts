// What processes use, from /proc.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { sum } from "./figures.ts";

/** Empty if the process has gone. */
function proc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}
const statOf = (pid) => proc(pid, "stat").split(") ").at(-1).split(" ");
const megabytes = (pid, file, field) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(proc(pid, file))?.[1] ?? 0) / 1024;

/** The processes in a world's boxes, with bubblewrap's own or Docker's shims. */
export function boxProcesses(world) {
  // A mount's source is given from the root of its file system, which may be /tmp.
  const mark = `${world.dir.slice(world.dir.lastIndexOf("/"))}/a/boxes/`;
  const inside = readdirSync("/proc").filter(
    (pid) => /^\d+$/.test(pid) && proc(pid, "mountinfo").includes(mark),
  );
  const keepers = inside
    .map((pid) => statOf(pid)[1])
    .filter((pid) => /^(bwrap|containerd-shim)/.test(proc(pid, "comm")));
  return [...new Set([...inside, ...keepers])];
}

/** In clock ticks, with those of its children. */
export function cpuOf(pid) {
  const children = proc(pid, `task/${pid}/children`).split(" ").filter(Boolean);
  return sum(statOf(pid).slice(11, 15).map(Number)) + sum(children.map(cpuOf));
}

export const pssOf = (pid) => megabytes(pid, "smaps_rollup", "Pss");
export const rssOf = (pid) => megabytes(pid, "status", "VmRSS");
export const peakRssOf = (pid) => megabytes(pid, "status", "VmHWM");
export const descriptorsOf = (pid) => readdirSync(`/proc/${pid}/fd`).length;
export const diskOf = (dir) =>
  Number.parseInt(execFileSync("sh", ["-c", 'du -sk "$0" 2>/dev/null; true', dir]).toString()) / 1024;
