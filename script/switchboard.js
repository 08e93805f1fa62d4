#!/usr/bin/env node
import { join } from "node:path";
import { launch } from "./set-up/launch.js";
import { ROOT } from "./set-up/step.js";

/** @type {Record<string, Parameters<typeof launch>[1] | undefined>} */
const NEEDS = { up: ["redis-server", "bwrap"], worker: ["bwrap"] };

const args = process.argv.slice(2);
await launch([join(ROOT, "app/main/cli.ts"), ...args], NEEDS[args[0] ?? ""] ?? []);
