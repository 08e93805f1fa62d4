#!/usr/bin/env node
import { join } from "node:path";
import { launch } from "./set-up/launch.js";
import { ROOT } from "./set-up/step.js";

/** @type {Parameters<typeof launch>[1]} */
const BOTH = ["redis-server", "bwrap"];
const NEEDS = new Map([
  ["up", BOTH],
  ["review", BOTH],
  ["ask", BOTH],
  ["worker", BOTH.slice(1)],
]);
const STRIP_TYPES = [
  "--disable-warning=ExperimentalWarning",
  "--import",
  import.meta.resolve("./strip-types.js"),
];

const args = process.argv.slice(2);
await launch(
  [...(ROOT.includes("/node_modules/") ? STRIP_TYPES : []), join(ROOT, "app/main/cli.ts"), ...args],
  NEEDS.get(args[0] ?? "") ?? [],
);
