import { createHash, createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { Redis } from "ioredis";
import { z } from "zod";
import { HOUR, SECOND } from "../../queue/clock.ts";
import { PREFIX } from "../../queue/keys.ts";
import { Person } from "../../queue/records/thread.ts";

const COOKIE = "switchboard";
const KEEP_MS = 12 * HOUR;

const Viewer = z.object({
  /** Absent for the operator. */
  person: Person.optional(),
  /** Where GitHub said, at sign-in, that they could push. Each is checked again before it is shown. */
  repoIds: z.array(z.number()),
  /** What their forms carry, against cross-site requests. */
  formKey: z.string(),
});
export type Viewer = z.infer<typeof Viewer>;

export const newSecret = () => randomBytes(32).toString("base64url");

export function isSame(given: unknown, secret: string | undefined): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return typeof given === "string" && !!secret && timingSafeEqual(digest(given), digest(secret));
}

export function giveCookie(c: Context, name: string, value: string, secure: boolean): void {
  setCookie(c, name, value, { httpOnly: true, sameSite: "Lax", path: "/", secure, maxAge: KEEP_MS / SECOND });
}

/** Who is looking. We keep no GitHub token of theirs, and Redis holds nothing that would sign anyone in. */
export class Sessions {
  readonly isSecure: boolean;
  readonly #redis: Redis;
  readonly #operatorToken: string;

  constructor(redis: Redis, operatorToken: string, publicUrl: string | undefined) {
    this.#redis = redis;
    this.#operatorToken = operatorToken;
    this.isSecure = publicUrl?.startsWith("https:") ?? false;
  }

  isOperatorToken(given: unknown): boolean {
    return isSame(given, this.#operatorToken);
  }

  async viewerOf(c: Context): Promise<Viewer | undefined> {
    if (this.isOperatorToken(c.req.header("authorization")?.replace(/^Bearer +/i, "")))
      return { repoIds: [], formKey: "" };
    const id = getCookie(c, COOKIE);
    const stored = id && (await this.#redis.get(this.#keyOf(id)));
    return stored ? Viewer.parse(JSON.parse(stored)) : undefined;
  }

  async signIn(c: Context, who: Omit<Viewer, "formKey"> = { repoIds: [] }): Promise<void> {
    const id = newSecret();
    await this.#redis.set(this.#keyOf(id), JSON.stringify({ ...who, formKey: newSecret() }), "PX", KEEP_MS);
    giveCookie(c, COOKIE, id, this.isSecure);
  }

  async signOut(c: Context): Promise<void> {
    await this.#redis.del(this.#keyOf(deleteCookie(c, COOKIE, { path: "/" }) ?? ""));
  }

  /** Keyed with the operator's token, so that changing it signs everyone out. */
  #keyOf(id: string): string {
    return `${PREFIX}:viewer:${createHmac("sha256", this.#operatorToken).update(id).digest("hex")}`;
  }
}
