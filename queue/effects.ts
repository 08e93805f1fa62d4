import { postCommands } from "./outbox.ts";
import type { Content } from "./records/post.ts";
import type { Thread } from "./records/thread.ts";
import type { Command } from "./script.ts";

/** What must happen in the same atomic step as its cause. */
export interface Effects {
  posts?: Content[];
  commands?: Command[];
}

export function commandsOf(name: string, thread: Thread, ...all: Effects[]): Command[] {
  return all.flatMap(({ posts = [], commands = [] }) => [...postCommands(name, thread, posts), ...commands]);
}
