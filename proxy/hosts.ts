import { domainToASCII } from "node:url";
import { z } from "zod";

const PATTERN = /^(\*|(?:\*\.)?[\p{L}\p{N}_.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/iu;

/** `example.com`, `*.example.com` for what is below it, `[::1]`, or `*` for any. A port may follow. */
export const HostPattern = z
  .string()
  .regex(
    PATTERN,
    "Give a host such as example.com, *.example.com or example.com:8443, with no scheme or path.",
  );

/** One spelling of a host: lower case, in ASCII, with no brackets and no dot at the end. */
export function plainHost(host: string): string {
  return (domainToASCII(host) || host.toLowerCase()).replace(/^\[(.*)\]$/, "$1").replace(/\.$/, "");
}

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === "https:" ? 443 : 80);
}

export function isListed(patterns: readonly string[], host: string, port: number): boolean {
  const name = plainHost(host);
  return patterns.some((pattern) => {
    const [, listed, onlyPort] = PATTERN.exec(pattern) ?? [];
    if (!listed || (onlyPort && Number(onlyPort) !== port)) return false;
    if (listed === "*") return true;
    return listed.startsWith("*.")
      ? name.endsWith(`.${plainHost(listed.slice(2))}`)
      : name === plainHost(listed);
  });
}
