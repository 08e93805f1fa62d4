import { once } from "node:events";
import { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import type { GuardedFetch } from "../../../../proxy/guarded-fetch.ts";

const MOST_BYTES = 2 * 2 ** 20;
const MOST_REDIRECTS = 5;
const TEXT = /^text\/|^application\/(.*\+)?(json|xml|javascript|yaml|toml)\b/;
/** For the whole process, since each thread may take 256 MB. */
const fewAtOnce = pLimit(2);

export interface WebPage {
  /** Where the redirects ended. */
  url: string;
  text: string;
}

/** Without its fragment, which is never sent. Undefined unless it is a plain http or https URL. */
export function webUrl(text: string, base?: string | URL): URL | undefined {
  const url = URL.parse(text, base?.toString());
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) return undefined;
  url.hash = "";
  return url;
}

/** A page's readable text. `checkRedirect` throws to refuse one. */
export async function fetchPage(
  { fetch }: GuardedFetch,
  first: URL,
  checkRedirect: (to: URL) => void,
  signal: AbortSignal,
): Promise<WebPage> {
  const headers = {
    "user-agent": "switchboard",
    accept: "text/markdown, text/html, text/*;q=0.9, */*;q=0.5",
  };
  for (let url = first, hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const response = await fetch(url, { headers, redirect: "manual", signal });
    if (response.ok) return { url: url.href, text: await textOf(response, url, signal) };

    await response.body?.cancel();
    const location = response.status < 400 && response.headers.get("location");
    if (!location) throw new Error(`${url.href} answered ${response.status}.`);
    const next = webUrl(location, url);
    if (!next) throw new Error(`${url.href} redirects to something that is not a web page.`);
    checkRedirect(next);
    url = next;
  }
  throw new Error(`${first.href} redirects more than ${MOST_REDIRECTS} times.`);
}

async function textOf(response: Response, url: URL, signal: AbortSignal): Promise<string> {
  const type = response.headers.get("content-type")?.toLowerCase() ?? "text/plain";
  if (!TEXT.test(type)) throw new Error(`Only text can be read, and this is ${type.slice(0, 100)}.`);
  const { bytes, isCut } = await readAtMost(response, MOST_BYTES);
  const isHtml = type.includes("html");
  const source = decode(
    bytes,
    `${type} ${isHtml ? (/<meta[^>]*charset[^>]*>/i.exec(bytes.toString("latin1", 0, 2048))?.[0] ?? "") : ""}`,
  );
  const text = (isHtml ? await fewAtOnce(htmlToText, source, url, signal) : source).replaceAll(
    /\p{Default_Ignorable_Code_Point}/gu,
    "",
  );
  return isCut ? `${text}\n(Only the first 2 MB were read.)` : text;
}

/** Counts after decompression, and hangs up on the rest. */
export async function readAtMost(
  { body }: Response,
  most: number,
): Promise<{ bytes: Buffer; isCut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    if ((size += chunk.length) > most) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, most)), isCut: size > most };
}

function decode(bytes: Buffer, declarations: string): string {
  try {
    return new TextDecoder(/charset=["']?([\w-]+)/i.exec(declarations)?.[1]).decode(bytes);
  } catch {
    return bytes.toString();
  }
}

async function htmlToText(html: string, url: URL, signal: AbortSignal): Promise<string> {
  signal.throwIfAborted();
  const worker = new Worker(new URL("html-worker.ts", import.meta.url), {
    workerData: { html, url: url.href },
    resourceLimits: { maxOldGenerationSizeMb: 256 },
  });
  try {
    return String((await once(worker, "message", { signal }))[0]);
  } finally {
    await worker.terminate();
  }
}
