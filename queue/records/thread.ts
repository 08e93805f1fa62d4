import { z } from "zod";

export const Repo = z.object({
  /** 0 for one that is known only by its name. */
  id: z.number(),
  installationId: z.number(),
  owner: z.string(),
  name: z.string(),
  cloneUrl: z.string(),
  webUrl: z.string(),
  defaultBranch: z.string(),
  private: z.boolean(),
});
export type Repo = z.infer<typeof Repo>;

/** A whole issue or pull request. */
export const Thread = z.object({ repo: Repo, number: z.number(), kind: z.enum(["issue", "pull"]) });
export type Thread = z.infer<typeof Thread>;

export function threadKey(thread: Thread): string {
  return `${thread.repo.id}-${thread.number}`;
}

export const Person = z.object({
  id: z.number(),
  login: z.string(),
  /** `other` is an organisation, an imported placeholder or a deleted account. */
  kind: z.enum(["user", "bot", "other"]),
});
export type Person = z.infer<typeof Person>;

export const Rights = z.enum(["none", "read", "write", "maintain", "admin"]);
export type Rights = z.infer<typeof Rights>;

export function atLeast(rights: Rights, needed: Rights): boolean {
  return Rights.options.indexOf(rights) >= Rights.options.indexOf(needed);
}
