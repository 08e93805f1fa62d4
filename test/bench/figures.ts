export function percentile(values, share) {
  if (values.length === 0) throw new Error("Nothing was measured.");
  return values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
}
export const median = (values) => percentile(values, 0.5);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Takes `count` samples in turn, after one that is thrown away. A sample is an object of figures, and so is the result. */
export async function medians(count, sample) {
  await sample();
  const all = [];
  while (all.length < count) all.push(await sample());
  return Object.fromEntries(Object.keys(all[0]).map((name) => [name, median(all.map((one) => one[name]))]));
}

export const TABLE_HEAD = "| Measure | Result | Target | Notes |\n|---|---|---|---|";

const shown = (value, unit) =>
  `${Number(value.toFixed(Math.abs(value) < 100 ? 1 : 0)).toLocaleString("en")}${unit ? ` ${unit}` : ""}`;

/** With `beside: [name, value]`, the result and the target (`most` or `least`) are ratios to that. */
export function printRow({ measure, value, unit, beside, most, least, note }) {
  const judged = beside ? value / beside[1] : value;
  const result =
    shown(value, unit) + (beside ? `, ${judged.toFixed(2)} × ${beside[0]} (${shown(beside[1], unit)})` : "");
  const bound = most ?? least;
  const isMet = most === undefined ? judged >= least : judged <= most;
  const target =
    bound === undefined
      ? ""
      : `${beside ? `${bound} ×` : shown(bound, unit)}: ${isMet ? "met" : "**missed**"}`;
  console.log(`| ${measure} | ${result} | ${target} | ${note || ""} |`);
}
