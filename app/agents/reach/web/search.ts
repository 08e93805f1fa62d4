import { z } from "zod";
import type { GuardedFetch } from "../../../../proxy/guarded-fetch.ts";
import { visibleText } from "../../../channels/markdown/visible-text.ts";
import type { Search } from "../../../config/reach.ts";
import type { RunContext } from "../../preset.ts";
import { readAtMost, webUrl } from "./fetch-page.ts";

const RESULTS = 8;
const MOST_BYTES = 2 ** 20;

const Words = z
  .string()
  .nullish()
  .transform((text) => visibleText(text?.slice(0, 600) ?? ""));
const Results = z
  .array(z.object({ url: z.string(), title: Words, description: Words, content: Words }))
  .default([]);

/** The operator's search service's best results, as text. */
export async function searchWeb(
  { fetch }: GuardedFetch,
  search: Search,
  env: RunContext["env"],
  query: string,
  signal: AbortSignal,
): Promise<string> {
  const { path, parameters, headers, Answer, hint } = dialectOf(search, env);
  const url = `${search.url.replace(/\/+$/, "")}${path}?${new URLSearchParams({ q: query, ...parameters }).toString()}`;
  // A redirect would take the key along.
  const response = await fetch(url, {
    headers: { accept: "application/json", ...headers },
    redirect: "manual",
    signal,
  });
  if (!response.ok)
    throw new Error(
      `The search service answered ${response.status}.${[401, 403, 422].includes(response.status) ? ` ${hint}` : ""}`,
    );
  const results = Answer.parse(JSON.parse((await readAtMost(response, MOST_BYTES)).bytes.toString()));
  const shown = results.flatMap(({ url: link, title, description, content }) => {
    const href = webUrl(link)?.href;
    return href ? [`${title}\n<${href}>\n${description || content}`] : [];
  });
  return shown.slice(0, RESULTS).join("\n\n") || "Nothing was found.";
}

function dialectOf(search: Search, env: RunContext["env"]) {
  switch (search.provider) {
    case "brave": {
      const key = env(search.apiKeyEnv);
      if (!key) throw new Error(`The operator has not set ${search.apiKeyEnv}, so there is no search.`);
      return {
        path: "/res/v1/web/search",
        parameters: { count: String(RESULTS) } as Record<string, string>,
        headers: { "x-subscription-token": key } as Record<string, string>,
        Answer: z
          .object({ web: z.object({ results: Results }).prefault({}) })
          .transform(({ web }) => web.results),
        hint: `The operator should check ${search.apiKeyEnv}.`,
      };
    }
    case "searxng":
      return {
        path: "/search",
        parameters: { format: "json" },
        headers: {},
        Answer: z.object({ results: Results }).transform(({ results }) => results),
        hint: "The operator should add json to search.formats in SearXNG's settings.",
      };
  }
}
