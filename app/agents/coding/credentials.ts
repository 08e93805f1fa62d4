/** Formats that their issuers made recognisable, so that a match is nearly always a real one. */
const FORMATS: [what: string, pattern: RegExp][] = [
  [
    "a private key",
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:\\r|\\n|[\s+"']|[\w-]{1,20}: [^\n]{0,80}\n){0,40}[A-Za-z\d+/]{40}/,
  ],
  ["a GitHub token", /\b(?:gh[pousr]_[\w-]{36}|github_pat_\w{60})/],
  ["a GitLab token", /\bglpat-[\w-]{20}/],
  ["an AWS access key", /\b(?:AKIA|ASIA)(?![A-Z\d]{9}EXAMPLE)[A-Z\d]{16}\b/],
  ["a Google API key", /\bAIza[\w-]{35}/],
  ["a model provider's key", /\bsk-(?:(?:ant|proj|svcacct|or)-[\w-]{32}|[A-Za-z\d]{48})/],
  ["a Slack token", /\bxox[abeprs]-\d[\w-]{20}|hooks\.slack\.com\/services\/T\w{8,12}\/B\w{8,12}\/\w{24}/],
  ["a Stripe key", /\b[rs]k_live_[A-Za-z\d]{24}/],
  ["a package registry's token", /\b(?:npm_[A-Za-z\d]{36}|pypi-AgE[\w-]{50})/],
  ["a SendGrid key", /\bSG\.[\w-]{22}\.[\w-]{43}/],
  ["an Azure storage key", /\bAccountKey=[A-Za-z\d+/]{86}==/],
];

/** Placeholders in documentation repeat one character. */
const isPlaceholder = (found: string) => /(.)\1{11}/.test(found);

/** What looks like a credential in `Outgoing.additions`, and where. It never gives the value. `isOurs` knows our own secrets. */
export function findCredential(additions: string, isOurs: (text: string) => boolean): string | undefined {
  for (const section of additions.split(/^(?=\+\+\+ "?b\/)/m)) {
    const matches = (pattern: RegExp) =>
      section.matchAll(new RegExp(pattern, "g")).some(([found]) => !isPlaceholder(found));
    const what = isOurs(section)
      ? "one of Switchboard's own secrets"
      : FORMATS.find(([, pattern]) => matches(pattern))?.[0];
    if (what) return `${what} in ${/^\+\+\+ "?b\/([^\n"\t]{0,200})/.exec(section)?.[1] ?? "a commit"}`;
  }
  return undefined;
}
