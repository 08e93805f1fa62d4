import { expect, test } from "@jest/globals";
import { DAY } from "../../queue/clock.ts";
import { cursorOf, History, lastDays, rowCommands, spendCommands } from "../../queue/history.ts";
import { aRequest } from "../support/records.ts";
import { useRedis } from "../support/use-redis.ts";

const held = useRedis();
const shop = aRequest().thread.repo;
const other = { ...shop, id: 2, name: "other" };

async function add(repo, admittedAt, more = {}) {
  const about = {
    repoId: repo.id,
    repo: `acme/${repo.name}`,
    number: 1,
    title: "",
    person: "a",
    preset: "review",
    model: "m",
  };
  const row = { id: crypto.randomUUID(), ...about, state: "answered", admittedAt, dollars: 0.5, ...more };
  await Promise.all(
    [...rowCommands(row, repo, 30), ...spendCommands(row, admittedAt, 30)].map((command) =>
      held.redis.call(...command),
    ),
  );
  return row;
}

test("paging gives each run of the given repositories once, even those of one millisecond", async () => {
  const history = new History(held.redis);
  const rows = await Promise.all(
    Array.from({ length: 1200 }, (_, index) => add(index % 100 ? other : shop, 5)),
  );
  const first = await history.list([shop], {}, 7);
  const rest = await history.list([shop], {}, 7, cursorOf(first.at(-1)));
  const ids = (some) => some.map(({ id }) => id).toSorted((a, b) => a.localeCompare(b));
  expect(ids([...first, ...rest])).toEqual(ids(rows.filter(({ repoId }) => repoId === shop.id)));
});

test("spending adds up by day, an unknown price is not nothing, and old runs leave the list", async () => {
  const history = new History(held.redis);
  await add(shop, 0);
  for (const [repo, more] of [[shop], [shop], [shop, { dollars: null }], [other]])
    await add(repo, 40 * DAY, more);
  const lines = await history.spend([shop], lastDays(30, 40 * DAY));
  expect(Object.fromEntries(lines.map(({ measure, amount }) => [measure, amount]))).toEqual({
    runs: 3,
    dollars: 1,
    unpriced: 1,
  });
  expect(await history.list([shop], {}, 10)).toHaveLength(3);
});
