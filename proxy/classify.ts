import type { ProviderError } from "./wires/wire.ts";

/** `transient` is worth another try. `invalid` goes back to pi, which can mend a context that is too long. */
export type FailureKind = "transient" | "billing" | "auth" | "policy" | "invalid";

export interface Failure {
  /** 0 if the provider never answered, and 200 if the error came inside its stream. */
  status: number;
  error: ProviderError;
}

// Providers agree on no codes, and give several of these only in words.
const BY_WORDS: [RegExp, FailureKind][] = [
  [
    /insufficient_quota|billing_error|billing_hard_limit|credit balance|insufficient credits|specified api usage limits/i,
    "billing",
  ],
  [/content_filter|content_policy|invalid_prompt|content filtering|usage polic|was flagged/i, "policy"],
  [/authentication_error|permission_error|invalid_api_key/i, "auth"],
];
const INVALID = /invalid_request|not_found|request_too_large|context_length/;

export function classify({ status, error: { type, code, message } }: Failure): FailureKind {
  const named = BY_WORDS.find(([words]) => words.test(`${type} ${code} ${message}`));
  if (named) return named[1];
  // A gateway that fails mid-stream gives the status as the error's code.
  const effective = status === 200 && typeof code === "number" ? code : status;
  if (effective === 402) return "billing";
  if (effective === 401 || effective === 403) return "auth";
  if (effective === 200) return INVALID.test(`${type} ${code}`) ? "invalid" : "transient";
  return effective < 400 || effective >= 500 || [408, 409, 429].includes(effective) ? "transient" : "invalid";
}

export function failureInWords(failure: Failure): string {
  const { status, error } = failure;
  const lead = {
    transient: status ? "The model provider kept failing" : "The model provider was unreachable",
    billing: "The model provider's account is out of credit, or over its limit",
    auth: "The model provider turned down the operator's key",
    policy: "The model provider refused this request under its usage policy",
    invalid: "The model provider did not accept the request",
  }[classify(failure)];
  return `${lead}${status >= 400 ? ` (${status})` : ""}: ${error.message} ${error.metadata?.raw ?? ""}`.trimEnd();
}
