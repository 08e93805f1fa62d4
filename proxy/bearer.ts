import { createHash, randomBytes, timingSafeEqual } from "node:crypto";

const digest = (bearer: string) => createHash("sha256").update(bearer).digest();

/** pi's only key. It opens one run's door and nothing else; only `hash` is stored. */
export function mintBearer(): { bearer: string; hash: string } {
  const bearer = `sbr_${randomBytes(32).toString("base64url")}`;
  return { bearer, hash: digest(bearer).toString("hex") };
}

export function bearerMatches(offered: string, hash: string): boolean {
  return timingSafeEqual(digest(offered), Buffer.from(hash, "hex"));
}
