import { describe, expect, test } from "@jest/globals";
import { useWorld } from "../support/use-world.ts";
import { eventually } from "../world/eventually.ts";
import { bash, steps, use } from "../world/model/scripts.ts";

const world = useWorld();
const ask = (model, words = "why?") =>
  world.github.createRepo().openIssue({ body: `@switchboard model:${model}/scripted ${words}` });
const modelCalls = async ({ repo }, nth = 0) =>
  (await world.runs(repo))[nth].events.filter(({ kind, purpose }) => kind === "model-call" && !purpose);

/** A request without its cache markers, which move. One text block is then the same as a string. */
const plain = (body) =>
  JSON.parse(JSON.stringify(body), (key, value) => {
    if (key === "cache_control") return undefined;
    return key === "content" && value?.length === 1 && value[0].type === "text" ? value[0].text : value;
  });

describe.each(["local", "completions", "responses"])("the %s provider's wire", (provider) => {
  test("each request extends the last, across a follow-up too, and every call is routed and metered", async () => {
    const usage = { input: 100, output: 10, cacheRead: 1000, cacheWrite: 50 };
    const parallel = { text: "Looking.", calls: [...bash("echo one").calls, ...use("ls").calls], usage };
    world.model.script = steps(parallel, bash("echo two"), "Because.", bash("echo three"), "Yes.");
    const issue = ask(provider);
    await world.idle();
    await world.advance(3 * 3_600_000);
    issue.comment("@switchboard sure?");
    await world.idle();

    expect(issue.answers.map((body) => body.split("\n")[0])).toEqual(["Because.", "Yes."]);
    const requests = world.model.calls.map(({ body }) => plain(body));
    for (const [index, { messages, input, ...rest }] of requests.slice(1).entries()) {
      const { messages: before, input: earlier, ...same } = requests[index];
      expect([(messages ?? input).slice(0, (before ?? earlier).length), rest]).toEqual([
        before ?? earlier,
        same,
      ]);
    }
    expect((await modelCalls(issue))[0]).toMatchObject({
      tokens: usage,
      dollars: expect.closeTo(0.0004, 9),
      firstTokenMs: expect.any(Number),
    });
    expect(
      (await world.runs(issue.repo)).flatMap(({ events }) => events.filter(({ kind }) => kind === "note")),
    ).toEqual([]);
  });

  test("a cut stream and an error after the 200 are tried again, unseen by pi, and keep their estimates", async () => {
    const text = "A whole answer.";
    const tries = [
      { text, breakOff: true },
      { text, breakOff: { type: "overloaded_error", message: "Overloaded" } },
      text,
    ];
    world.model.script = () => tries.shift();
    const issue = ask(provider, "agent:explore why?");
    await eventually(
      async () => (await world.advance(500), issue.answers.some((body) => body.startsWith(text))),
    );
    await world.idle();
    expect((await modelCalls(issue)).map(({ estimated, dollars }) => [estimated, dollars > 0.04])).toEqual([
      [true, true],
      [true, true],
      [undefined, false],
    ]);
    expect((await world.runs(issue.repo))[0].session.join()).not.toContain("errorMessage");
  });
});

test("retry-after is obeyed, and one that reaches past the run's time ends it", async () => {
  const limited = (seconds) => ({
    status: 429,
    headers: { "retry-after": seconds },
    error: { type: "rate_limit_error", message: "Slow down" },
  });
  const tries = [limited("600"), limited("86400")];
  world.model.script = () => tries.shift();
  const issue = ask("local", "agent:explore why?");
  await eventually(
    async () => (await world.runs(issue.repo)).length > 0 && (await modelCalls(issue)).length === 1,
  );
  await eventually(async () => (await world.advance(100_000), tries.length === 0));
  await world.idle();
  const [first, second] = await modelCalls(issue);
  expect([second.at - first.at >= 600_000, first.dollars]).toEqual([true, 0]);
  expect(issue.answers).toEqual([expect.stringContaining("kept failing (429): Slow down")]);
});

test("a request that is refused on policy ends at once, and is left out of later sessions", async () => {
  const refusal = { status: 400, error: { code: "invalid_prompt", message: "Not allowed" } };
  world.model.script = ({ prompt, turn }) => (prompt.includes("POISON") ? refusal : `Answer ${turn}.`);
  const issue = ask("local");
  for (const words of ["POISON", "and now?"]) {
    await world.idle();
    issue.comment(`@switchboard ${words}`);
  }
  await world.idle();
  expect(issue.answers).toEqual(
    [/^Answer 0/, /usage policy \(400\): Not allowed/, /^Answer 1/].map((one) => expect.stringMatching(one)),
  );
  expect(world.model.calls).toHaveLength(3);
});

test("a context that the provider finds too long is summarised and sent again; a session that it will not take is dropped", async () => {
  const invalid = (message) => ({ status: 400, error: { type: "invalid_request_error", message } });
  const long = bash("head -c 45000 /dev/zero | tr '\\0' x");
  const replies = [
    long,
    long,
    long,
    invalid("prompt is too long: 200001 tokens > 200000 maximum"),
    "Fits now.",
    invalid("Bad image"),
    "Fresh.",
  ];
  world.model.script = ({ tools }) => (tools.length === 0 ? "A summary." : replies.shift());
  const issue = ask("local");
  for (const words of ["again?", "and again?"]) {
    await world.idle();
    issue.comment(`@switchboard ${words}`);
  }
  await world.idle();
  expect(issue.answers).toEqual(
    [/^Fits now/, /Bad image/, /^Fresh/].map((one) => expect.stringMatching(one)),
  );
  expect(world.model.calls.slice(-3).map(({ prompt }) => prompt.includes("A summary."))).toEqual([
    true,
    true,
    false,
  ]);
});

test("a quirk that pi detects from a provider's URL survives the door", async () => {
  world.model.script = () => "Fine.";
  for (const provider of ["completions", "quirky"]) {
    ask(provider, "agent:explore why?");
    await world.idle();
  }
  expect(world.model.calls.map(({ body }) => "store" in body)).toEqual([true, false]);
});
