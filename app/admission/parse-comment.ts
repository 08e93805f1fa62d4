import { visibleText } from "../channels/markdown/visible-text.ts";

const WORDS = [
  "review",
  "review full",
  "describe",
  "fix",
  "ship",
  "stop",
  "stop now",
  "pause",
  "resume",
  "status",
  "memory",
  "help",
] as const;
const WITH_TEXT = ["ship", "remember", "forget", "override"] as const;
export type Command = (typeof WORDS)[number] | (typeof WITH_TEXT)[number];

export type DirectiveName = "agent" | "model" | "effort" | "budget";
export interface Directive {
  name: DirectiveName;
  value: string;
}

export interface Comment {
  directives: Directive[];
  command?: Command;
  /** The requester's words, without the handle, the directives and the command. */
  text: string;
}

const DIRECTIVE = /^[\s,]*(`?)(agent|model|effort|budget):( ?)([^\s`]*)\1[,.;]?/i;

/**
 * Reads `@switchboard [directives] text`, given the text on either side of the handle.
 * `isValid` settles "model: the user model is wrong", which is prose, against "agent: review", which is not.
 */
export function parseComment(
  before: string,
  after: string,
  isValid: (directive: Directive) => boolean,
): Comment {
  const directives: Directive[] = [];
  // The handle may be in brackets or emphasis of its own.
  const wrapped = /[(*_]{1,3}$/.exec(before.slice(-3))?.[0].length ?? 0;
  const closed = wrapped > 0 && /^[)*_]+/.exec(after)?.[0].length === wrapped ? wrapped : 0;
  let rest = after.slice(closed).replace(/^[:,]/, "");
  for (let found; (found = DIRECTIVE.exec(rest)); rest = rest.slice(found[0].length)) {
    const [, , name = "", space, value = ""] = found;
    const directive = {
      name: name.toLowerCase() as DirectiveName,
      value: value.replace(/[,.;:!?]{1,9}$/, ""),
    };
    if ((space || !value) && !isValid(directive)) break;
    directives.push(directive);
  }

  const visible = (text: string) => visibleText(text, { keepTags: true });
  const said = visible(rest.replace(/^[^\S\n]+/, ""));
  const alone =
    said.length < 40 &&
    said
      .toLowerCase()
      .replaceAll(/^`|[`.!?…\s]+$/g, "")
      .replaceAll(/\s+/g, " ");
  const word = WORDS.find((command) => command === alone);
  if (word) return { directives, command: word, text: "" };
  const labelled = WITH_TEXT.find(
    (command) => said.slice(0, command.length + 1).toLowerCase() === `${command}:`,
  );
  if (labelled) return { directives, command: labelled, text: said.slice(labelled.length + 1).trim() };
  return {
    directives,
    text: visible(before.slice(0, before.length - closed) + rest.replace(/^[^\S\n]+/, "")),
  };
}
