import { median, sum } from "../figures.ts";
import { gradeReview, gradeTask } from "./grade.ts";

/** Puts one contestant through the tasks and the changes. A review with no verdict finds nothing, and is counted. */
export async function score(contestant, tasks, changes) {
  const coded = [];
  for (const task of tasks) coded.push(await gradeTask(task, (dir) => contestant.code(task, dir)));
  const reviewed = [];
  for (const change of changes) {
    const run = await contestant.review(change);
    reviewed.push({ ...run, ...gradeReview(change, run.findings ?? []) });
  }
  const cost = (runs) => ({
    cents: runs.some(({ dollars }) => dollars === null)
      ? Number.NaN
      : (100 * sum(runs.map(({ dollars }) => dollars))) / runs.length,
    seconds: median(runs.map(({ ms }) => ms)) / 1000,
  });
  return {
    passed: coded.filter(({ passed }) => passed).length,
    found: reviewed.filter(({ found }) => found).length,
    falseAlarms: sum(reviewed.map(({ falseAlarms }) => falseAlarms)),
    unfinished: reviewed.filter(({ findings }) => !findings).length,
    task: cost(coded),
    review: cost(reviewed),
  };
}
