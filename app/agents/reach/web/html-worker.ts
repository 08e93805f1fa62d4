// Runs on a thread of its own. A page can take minutes to parse, and the worker has leases to renew.
import { parentPort, workerData } from "node:worker_threads";
import { convert } from "html-to-text";

const { html, url } = workerData as { html: string; url: string };
const UNREAD = ["head", "script", "style", "template", "noscript", "svg", "img", "nav", "footer", "[hidden]"];

const text = convert(html, {
  wordwrap: false,
  limits: { maxDepth: 500 },
  selectors: [
    ...UNREAD.map((selector) => ({ selector, format: "skip" })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
    { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    {
      selector: "a",
      options: { linkBrackets: ["<", ">"], pathRewrite: (href: string) => URL.parse(href, url)?.href ?? "" },
    },
  ],
});
parentPort?.postMessage(text);
