import { hash } from "node:crypto";
import { z } from "zod";
import { fact, type Ledger } from "../../../../queue/ledger.ts";
import { isConducted } from "../../conductor/child.ts";
import type { RunContext } from "../../preset.ts";
import { followUpsFact } from "../follow-ups.ts";
import { webUrl } from "./fetch-page.ts";

/**
 * Hashes of the URLs that a person or the search service has written. A page's links do not count: it could offer
 * a link for each letter, and have a secret spelt out.
 */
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

export function wasGiven({ run, ledger }: RunContext, url: URL): boolean {
  // A child's follow-ups are a model's words.
  const followUps = isConducted(run) ? [] : Object.values(ledger.get(followUpsFact) ?? {});
  const lately = followUps.flatMap(({ sender, task }) =>
    sender.kind === "user" ? linksIn(task).map(digest) : [],
  );
  return [...(ledger.get(givenFact) ?? []), ...lately].includes(digest(url));
}

export function noteLinks(ledger: Ledger, text: string, inherited: string[] = []): Promise<void> {
  return ledger.set(givenFact, [
    ...new Set([...inherited, ...(ledger.get(givenFact) ?? []), ...linksIn(text).map(digest)]),
  ]);
}
