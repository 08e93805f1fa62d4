import { Models } from "../../../app/config/models.ts";
import { OperatorConfig } from "../../../app/config/operator.ts";
import { CHANGES } from "../live/changes.ts";
import { barePi, switchboard } from "../live/contestants.ts";
import { score } from "../live/score.ts";
import { TASKS } from "../live/tasks.ts";
import { startWorld } from "../stage.ts";

/** Quality, with a real model from pi's catalogue, which costs real money. Without a provider's key it says which to set. */
export default async function* live({ backend, model: named }) {
  const models = new Models(OperatorConfig.parse({ model: named }), process.env);
  const model = models.default;
  const { apiKey } = models.get(model);
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name, value]) => value.trim() === apiKey || /^(https|no)_proxy$/i.test(name),
    ),
  );
  const world = await startWorld(backend, { config: { model, budget: { run: 2 } }, env, online: true });
  const bugs = CHANGES.filter(({ bugLine }) => bugLine).length;

  for (const [name, contestant] of Object.entries({
    Switchboard: switchboard(world),
    "Bare pi": barePi(model, env),
  })) {
    const { passed, found, falseAlarms, unfinished, ...costs } = await score(contestant, TASKS, CHANGES);
    yield { measure: `${name}: tasks passed`, value: passed, unit: `of ${TASKS.length}`, note: model };
    yield {
      measure: `${name}: planted bugs found`,
      value: found,
      unit: `of ${bugs}`,
      note: `${unfinished} reviews gave no verdict`,
    };
    yield { measure: `${name}: false alarms`, value: falseAlarms, unit: `in ${CHANGES.length} reviews` };
    for (const [what, { cents, seconds }] of Object.entries(costs))
      yield {
        measure: `${name}: mean cost of a ${what}`,
        value: cents,
        unit: "cents",
        note: `Median time ${Math.round(seconds)} s`,
      };
  }
}
