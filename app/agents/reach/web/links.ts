import { hash } from "node:crypto";
import { z } from "zod";
import { fact, type Ledger } from "../../../../queue/ledger.ts";
import { webUrl } from "./fetch-page.ts";

/** Hashes of the URLs that someone other than the model has written. Fetching one carries nothing out. */
export const givenFact = fact("given-urls", z.array(z.string()));

export const digest = ({ href }: URL) => hash("sha256", href, "base64url").slice(0, 12);

/** Where a URL ends in prose is unclear, so each likely ending is given. */
export function linksIn(text: string): URL[] {
  return [...text.matchAll(/https?:\/\/[^\s<>"`]{1,2000}/g)].flatMap(([found]) => {
    const trimmed = found.replace(/[.,;:!?*_']{1,9}$/, "");
    const endings = new Set([found, trimmed, trimmed.replace(/[)\]]$/, ""), found.split(/[)\]]/)[0] ?? ""]);
    return [...endings].flatMap((one) => webUrl(one) ?? []);
  });
}

export function noteLinks(ledger: Ledger, text: string, inherited: string[] = []): Promise<void> {
  return ledger.set(givenFact, [
    ...new Set([...inherited, ...(ledger.get(givenFact) ?? []), ...linksIn(text).map(digest)]),
  ]);
}
