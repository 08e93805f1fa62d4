import { expect, test } from "@jest/globals";
import * as fc from "fast-check";
import { renderCard } from "../../../app/channels/slack/render-card.ts";
import { aRequest } from "../../support/records.ts";
import { checkLimits } from "../../world/slack.ts";

test("whatever a run's text, its card fits Slack's limits and pings no one", async () => {
  const texts = fc
    .tuple(fc.constantFrom("&", "<!here>", "<@U1>", "😀", " ", "a"), fc.nat(5000))
    .map(([piece, times]) => piece.repeat(times));
  const cards = fc.record({ title: texts, detail: texts, branch: texts, requester: texts, agent: texts });
  const fits = (card) => {
    const message = renderCard("id", aRequest().thread, { tone: "bad", state: "Failed", ...card });
    checkLimits(message);
    expect(JSON.stringify(message)).not.toMatch(/<[!@]|\\ud8/);
  };
  await fc.assert(fc.property(cards, fits), { seed: 8, numRuns: 200 });
});
