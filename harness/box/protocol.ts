// What the worker and the programs in the boxes say to each other. The worker validates all that it receives.
import type { Api, ImageContent, Model, ModelThinkingLevel, TextContent } from "@earendil-works/pi-ai";

export type WorkspaceToolName = "read" | "bash" | "edit" | "write" | "grep" | "find" | "ls";

/** One of pi's own tools by name, or one of ours with its JSON Schema. */
export type ToolDeclaration =
  | { name: WorkspaceToolName }
  | { name: string; description: string; parameters: object };

/** Turns a blank agent box into one run's agent. */
export interface Binding {
  bearer: string;
  model: Model<Api>;
  effort: ModelThinkingLevel;
  systemPrompt: string;
  tools: ToolDeclaration[];
  compaction: { reserveTokens: number; keepRecentTokens: number };
  /** The lines of a session to go on from, if any. */
  session: string[];
  prompt: { text: string; images: ImageContent[] };
}

/** Something that the worker tells the model between turns. The session keeps its id. */
export interface Interjection {
  id: string;
  content: (TextContent | ImageContent)[];
}

/** Some providers give the same id to calls in different messages. */
export const callIdOf = (entryId: string, toolCallId: string) => `${entryId}.${toolCallId}`;

export interface ToolCall {
  id: string;
  name: string;
  args: unknown;
}

export interface ToolResult {
  content: (TextContent | ImageContent)[];
  isError?: boolean;
  /** The job is done, so the model needs no further turn. */
  terminate?: boolean;
}

export interface RelayedResult extends ToolResult {
  /** If the turn's results are small and none is an error, the worker has nothing to say after it, and need not be asked. */
  quiet?: boolean;
}

/** What "small" means there, in characters of JSON. */
export const QUIET_CHARS = 10_000;

/** The longest line that either side accepts. */
export const MAX_LINE_BYTES = 32 * 2 ** 20;
