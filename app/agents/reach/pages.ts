import { z } from "zod";

export const PAGE_CHARS = 24_000;
export const Page = z.number().optional();

export interface Paged<Part> {
  parts: Part[];
  /** Says that there is more, if there is. */
  more: string | undefined;
}

/** One page, counted from 1, of parts that are never split. */
export function pageOf<Part>(all: Iterable<Part>, sizeOf: (part: Part) => number, page = 1): Paged<Part> {
  const parts: Part[] = [];
  let pages = 1;
  let used = 0;
  for (const part of all) {
    const size = sizeOf(part);
    if (used > 0 && used + size > PAGE_CHARS) [pages, used] = [pages + 1, 0];
    used += size;
    if (pages === page) parts.push(part);
  }
  if (!Number.isInteger(page) || page < 1 || page > pages) throw new Error(`Give a page from 1 to ${pages}.`);
  return { parts, more: pages > 1 ? `(Page ${page} of ${pages}.)` : undefined };
}

/** One page of a text, cut between lines where it can be. */
export function pageOfText(text: string, page?: number): string {
  const lines = text.matchAll(/[^\n]{1,2000}\n?|\n/gu).map(([line]) => line);
  const { parts, more } = pageOf(lines, (line) => line.length, page);
  return parts.join("") + (more ? `\n${more}` : "");
}

export function cut(text: string, most: number): string {
  return text.length <= most
    ? text
    : `${text.slice(0, most).toWellFormed()}\n(${text.length - most} more characters are left out.)`;
}
