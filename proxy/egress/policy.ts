import type { IncomingHttpHeaders } from "node:http";
import { unescape } from "node:querystring";
import { isListed, plainHost, portOf } from "../hosts.ts";

export const PUBLIC_REGISTRIES = [
  "registry.npmjs.org",
  "registry.yarnpkg.com",
  "repo.yarnpkg.com",
  "jsr.io",
  "npm.jsr.io",
  "nodejs.org",
  "pypi.org",
  "files.pythonhosted.org",
  "index.crates.io",
  "static.crates.io",
  "rubygems.org",
  "index.rubygems.org",
  "repo.maven.apache.org",
  "repo1.maven.org",
  "plugins.gradle.org",
  "plugins-artifacts.gradle.org",
  "api.nuget.org",
  "repo.packagist.org",
  "repo.hex.pm",
];

/** Go's proxy, which an operator has to list, sends its larger modules from here. Anyone can own the rest of that host. */
export const PUBLIC_PLACES = [new URL("https://storage.googleapis.com/proxy-golang-org-prod/")];

/** Where Artifactory and npm hand a caller's credentials back. */
const TELLS_SECRETS =
  /\/api\/npm\/(auth|[^/]+\/auth\/[^/]+)\/?$|\/(api\/security|access\/api)\/|\/-\/npm\/v1\/tokens/i;
/** Two ways of asking for a download that need a body: git's fetch, and npm's audit. */
const READING_POSTS = /\/git-upload-pack$|\/-\/npm\/v1\/security\/(advisories\/bulk|audits(\/quick)?)$/;
/** No credentials of the box's own, and nothing that a server could take for another method or host. */
const PASSED_ON =
  /^(accept(-.+)?|user-agent|range|if-.+|cache-control|pragma|content-(type|encoding|length)|git-protocol)$/;

export interface Registry {
  url: URL;
  authorization: string;
}

/** What one box may download. */
export interface Policy {
  hosts: string[];
  /** Allowed without the rest of their hosts. */
  places: URL[];
  registries: Registry[];
}

export type Decision = { kind: "unlisted" | "upload" } | { kind: "allowed"; headers: IncomingHttpHeaders };

export function hostPatternOf(url: URL): string {
  return `${url.hostname}:${portOf(url)}`;
}

export function mayTunnel(policy: Policy, url: URL): boolean {
  return mayReach(policy, url) || policy.places.some(({ origin }) => origin === url.origin);
}

function mayReach({ hosts, registries }: Policy, url: URL): boolean {
  return isListed(
    [...hosts, ...registries.map((registry) => hostPatternOf(registry.url))],
    url.hostname,
    portOf(url),
  );
}

export function decide(policy: Policy, method: string, url: URL, given: IncomingHttpHeaders): Decision {
  if (!mayReach(policy, url) && !policy.places.some((place) => isBelow(url, place)))
    return { kind: "unlisted" };
  const hasBody = Number(given["content-length"] ?? 0) > 0 || given["transfer-encoding"] !== undefined;
  const reads =
    method === "POST"
      ? READING_POSTS.test(url.pathname) && isPlain(url) && !url.search
      : /^(GET|HEAD)$/.test(method) && !hasBody;
  if (!reads) return { kind: "upload" };

  const headers = Object.fromEntries(Object.entries(given).filter(([name]) => PASSED_ON.test(name)));
  const [registry] = policy.registries
    .filter(
      (one) => isBelow(url, one.url) && !TELLS_SECRETS.test(unescape(url.pathname).replaceAll(/\/+/g, "/")),
    )
    .toSorted((a, b) => b.url.href.length - a.url.href.length);
  return {
    kind: "allowed",
    headers: { ...headers, ...(registry && { authorization: registry.authorization }) },
  };
}

function isBelow(url: URL, base: URL): boolean {
  const sameOrigin =
    url.protocol === base.protocol &&
    plainHost(url.hostname) === plainHost(base.hostname) &&
    url.port === base.port;
  return sameOrigin && isPlain(url) && `${url.pathname}/`.startsWith(base.pathname.replace(/\/?$/, "/"));
}

/** Whether the path means the same to a server that decodes it, or drops parameters, before it resolves it. */
function isPlain({ pathname }: URL): boolean {
  return !/(\.|%2e){2}|;|%(25|00)/i.test(pathname);
}
