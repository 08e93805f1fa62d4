import type { JsonAgentSessionEvent } from "@earendil-works/pi-coding-agent";

type Kind = JsonAgentSessionEvent["type"] | "response" | "extension_error" | "extension_ui_request";

/** What becomes of each kind of line that pi prints. Those dropped never leave the box: the session has their content. */
const dispositions: Record<Kind, "handled" | "dropped"> = {
  response: "handled",
  extension_error: "handled",
  agent_settled: "handled",

  agent_start: "dropped",
  agent_end: "dropped",
  turn_start: "dropped",
  turn_end: "dropped",
  message_start: "dropped",
  message_update: "dropped",
  message_end: "dropped",
  tool_execution_start: "dropped",
  tool_execution_update: "dropped",
  tool_execution_end: "dropped",
  queue_update: "dropped",
  entry_appended: "dropped",
  session_info_changed: "dropped",
  thinking_level_changed: "dropped",
  compaction_start: "dropped",
  compaction_end: "dropped",
  auto_retry_start: "dropped",
  auto_retry_end: "dropped",
  summarization_retry_scheduled: "dropped",
  summarization_retry_attempt_start: "dropped",
  summarization_retry_finished: "dropped",
  bash_execution_update: "dropped",
  extension_ui_request: "dropped",
};

/** Unknown kinds are logged, so that the worker can note them. */
export function isLogged(kind: string | undefined): boolean {
  return dispositions[kind as Kind] !== "dropped";
}
