import { coding } from "./coding/coding.ts";
import { conductor } from "./conductor/conductor.ts";
import { describe } from "./describe/describe.ts";
import { explore } from "./explore/explore.ts";
import { general } from "./general/general.ts";
import type { Preset } from "./preset.ts";
import { reflect } from "./reflect/reflect.ts";
import { research } from "./research/research.ts";
import { review } from "./review/review.ts";

export interface Clocks {
  /** The whole run. */
  minutes: number;
  /** The part of it that is kept for the post-step. */
  postStepMinutes: number;
}

export const TURNS_PER_MINUTE = 6;

/** Every preset, and every clock. */
export const presets: ReadonlyMap<string, Preset & Clocks> = new Map([
  ["explore", { ...explore, minutes: 120, postStepMinutes: 0 }],
  ["review", { ...review, minutes: 25, postStepMinutes: 3 }],
  ["coding", { ...coding, minutes: 90, postStepMinutes: 5 }],
  ["describe", { ...describe, minutes: 10, postStepMinutes: 0 }],
  ["general", { ...general, minutes: 60, postStepMinutes: 0 }],
  ["research", { ...research, minutes: 8, postStepMinutes: 0 }],
  ["conductor", { ...conductor, minutes: 1440, postStepMinutes: 0 }],
  ["reflect", { ...reflect, minutes: 2, postStepMinutes: 0 }],
]);
