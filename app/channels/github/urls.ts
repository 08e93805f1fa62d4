import type { Thread } from "../../../queue/records/thread.ts";

/** Where people browse the GitHub whose API this is. Enterprise Server has it under `/api/v3`, and the cloud on `api.`. */
export function webUrlOf(apiUrl: string): string {
  const { origin, pathname } = new URL(apiUrl);
  return pathname.startsWith("/api/v3") ? origin : origin.replace("://api.", "://");
}

export function threadUrl({ repo, kind, number }: Thread): string {
  return number ? `${repo.webUrl}/${kind === "pull" ? "pull" : "issues"}/${number}` : repo.webUrl;
}
