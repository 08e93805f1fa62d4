import { z } from "zod";
import { defineTool, type Tool } from "../../../../harness/tool.ts";
import { AddressRefusedError } from "../../../../proxy/address-guard.ts";
import type { GuardedFetch } from "../../../../proxy/guarded-fetch.ts";
import { isListed, portOf } from "../../../../proxy/hosts.ts";
import { SECOND } from "../../../../queue/clock.ts";
import { fact, setting } from "../../../../queue/ledger.ts";
import type { Search } from "../../../config/reach.ts";
import { tagged } from "../../briefing.ts";
import type { RunContext } from "../../preset.ts";
import { Page, pageOfText } from "../pages.ts";
import { isForAnyone, KEEPS_TO_ITSELF } from "../readable.ts";
import { fetchPage, type WebPage, webUrl } from "./fetch-page.ts";
import { digest, noteLinks, wasGiven } from "./links.ts";
import { searchWeb } from "./search.ts";

const TIME_LIMIT_MS = 20 * SECOND;
const MOST_REQUESTS = 50;

/** Each page that the run has read: from the URL that it asked for, to where that led. */
export const fetchedFact = fact("fetched", z.record(z.string(), z.string()));
const requestsFact = fact("web-requests", z.number());

/** Besides the operator's `fetch.hosts`: nothing, URLs that a person or the search service gave, or any. */
export type Reach = "listed" | "given" | "any";

export function webFetch(context: RunContext, reach: Reach): Tool {
  const { ledger, config } = context;
  const { hosts } = config.fetch;
  // What a public repository's run reads, anyone may read in its answer.
  const privateHosts = context.run.request.thread.repo.private ? config.fetch.privateHosts : [];
  const isOpen = (url: URL) => reach === "any" || isListed(hosts, url.hostname, portOf(url));
  const check = (url: URL) => {
    if (isOpen(url)) return;
    const given =
      reach === "given"
        ? " In a private repository, other URLs must come unchanged from a person or a search result."
        : "";
    throw new Error(`Refused: the operator has not listed ${url.host} under fetch.hosts.${given}`);
  };

  async function read(url: URL, signal: AbortSignal): Promise<WebPage> {
    const blob = `page:${digest(url)}`;
    const landed = ledger.get(fetchedFact)?.[url.href];
    if (landed) return { url: landed, text: String(await ledger.blob(blob)) };

    const isGiven = reach === "given" && wasGiven(context, url);
    if (!isGiven) check(url);
    // A listed host may have an open redirect, which would pass on what the model wrote.
    const page = await request(context, privateHosts, signal, (web, limited) =>
      fetchPage(web, url, isGiven ? () => {} : check, limited),
    );
    await ledger.write(setting(fetchedFact, { ...ledger.get(fetchedFact), [url.href]: page.url }), {
      blob,
      data: Buffer.from(page.text),
    });
    return page;
  }

  return defineTool({
    name: "web_fetch",
    description: "Read a web page as text.",
    parameters: z.object({ url: z.string(), page: Page }),
    repeatable: true,
    async run(args, signal) {
      if (isForAnyone(context)) throw new Error(`Refused: ${KEEPS_TO_ITSELF}`);
      const url = args.url.length <= 2000 && webUrl(args.url);
      if (!url) throw new Error("Give an http or https URL of at most 2000 characters, with no password.");
      const page = await read(url, signal);
      return tagged("message", { url: page.url }, pageOfText(page.text, args.page));
    },
  });
}

export function webSearch(context: RunContext, search: Search): Tool {
  return defineTool({
    name: "web_search",
    description: "Search the web. Fetch a result before you rely on it.",
    parameters: z.object({ query: z.string().trim().min(1).max(400) }),
    repeatable: true,
    async run({ query }, signal) {
      const text = await request(context, [new URL(search.url).host], signal, (web, limited) =>
        searchWeb(web, search, context.env, query, limited),
      );
      await noteLinks(context.ledger, text);
      return tagged("message", { search: query }, text);
    },
  });
}

/** One request to the web: counted, timed and behind the address guard. */
async function request<Result>(
  { ledger, clock, network }: RunContext,
  allowPrivate: string[],
  signal: AbortSignal,
  send: (web: GuardedFetch, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const made = ledger.get(requestsFact) ?? 0;
  if (made >= MOST_REQUESTS) throw new Error(`Refused: a run may make ${MOST_REQUESTS} requests to the web.`);
  await ledger.set(requestsFact, made + 1);

  const { guardedFetch } = await import("../../../../proxy/guarded-fetch.ts");
  await using web = guardedFetch({ ...network, allowPrivate });
  const late = new AbortController();
  using _timer = clock.after(TIME_LIMIT_MS, () => late.abort());
  try {
    return await send(web, AbortSignal.any([signal, late.signal]));
  } catch (error) {
    if (late.signal.aborted) throw new Error(`It took longer than ${TIME_LIMIT_MS / SECOND} s.`);
    if (error instanceof AddressRefusedError)
      throw new Error(
        `Refused: ${error.message} For private repositories, the operator can list it under fetch.privateHosts.`,
      );
    throw error;
  }
}
