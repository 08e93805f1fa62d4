// Counters live in Redis and move in the same step as their cause, so any process reports the whole fleet.
import type { Redis } from "ioredis";
import { PREFIX } from "./keys.ts";
import type { Command } from "./script.ts";

const KEY = `${PREFIX}:metrics`;
const BUCKETS = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, Infinity];

const FAMILIES = {
  runs_ended_total: ["counter", "Runs that have ended."],
  tokens_total: ["counter", "Tokens that ended runs used."],
  cost_dollars_total: ["counter", "What ended runs cost, on models whose price is known."],
  takeovers_total: ["counter", "Times that a run passed to another worker."],
  queue_wait_seconds: ["histogram", "From admission until a worker began the run."],
  first_model_call_seconds: ["histogram", "From admission until the first model call went out."],
  runs: ["gauge", "Unfinished runs."],
  workers: ["gauge", "Workers that are alive."],
  slots: ["gauge", "Slots on those workers."],
  paused: ["gauge", "1 while the operator has paused new work."],
  outbox_posts: ["gauge", "Posts that wait for GitHub."],
  outbox_lag_seconds: ["gauge", "The age of the oldest of them."],
  undeliverable_posts: ["gauge", "Posts that were given up on."],
  github_rate_limit_remaining: ["gauge", "REST requests left in this hour."],
} as const;
type Family = keyof typeof FAMILIES;
type Of<Type> = { [Name in Family]: (typeof FAMILIES)[Name][0] extends Type ? Name : never }[Family];
type Labels = Record<string, string>;
export type Sample = [series: string, value: number | string];

function series(name: string, labels: Labels = {}): string {
  const pairs = Object.entries(labels).map(
    ([label, value]) => `${label}="${value.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`,
  );
  return pairs.length > 0 ? `${name}{${pairs.join(",")}}` : name;
}

const add = (name: string, amount: number): Command => ["HINCRBYFLOAT", KEY, name, amount];
const bucket = (name: string, bound: number) =>
  series(`${name}_bucket`, { le: bound === Infinity ? "+Inf" : String(bound) });

export const count = (name: Of<"counter">, amount: number, labels?: Labels) =>
  add(series(name, labels), amount);
export const gauge = (name: Of<"gauge">, value: number, labels?: Labels): Sample => [
  series(name, labels),
  value,
];

export function observe(name: Of<"histogram">, ms: number): Command[] {
  const seconds = Math.max(0, ms) / 1000;
  return [
    ...BUCKETS.filter((bound) => seconds <= bound).map((bound) => add(bucket(name, bound), 1)),
    add(`${name}_sum`, seconds),
    add(`${name}_count`, 1),
  ];
}

/** Prometheus's text format. */
export async function renderMetrics(redis: Redis, gauges: Sample[]): Promise<string> {
  const stored = await redis.hgetall(KEY);
  const samples = [...Object.entries(stored), ...gauges];
  const lines = Object.entries(FAMILIES).flatMap(([name, [type, help]]) => {
    const own =
      type === "histogram"
        ? [...BUCKETS.map((bound) => bucket(name, bound)), `${name}_sum`, `${name}_count`].map(
            (one): Sample => [one, stored[one] ?? 0],
          )
        : samples.filter(([one]) => one.split("{")[0] === name);
    return [
      `# HELP switchboard_${name} ${help}`,
      `# TYPE switchboard_${name} ${type}`,
      ...own.map(([one, value]) => `switchboard_${one} ${value}`),
    ];
  });
  return `${lines.join("\n")}\n`;
}
