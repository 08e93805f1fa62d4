import { clip } from "../markdown/write.ts";

/** GitHub refuses a longer comment, review or description. */
export const MAX_BODY = 65_536;

const markerOf = (postId: string) => `<!-- switchboard:${postId} -->`;

/** A body that fits, ending in a hidden marker by which we can find the post again. */
export function marked(body: string, postId: string): string {
  const marker = `\n\n${markerOf(postId)}`;
  return clip(body, MAX_BODY - marker.length) + marker;
}

/** Anyone can copy a marker, and a model can put one in a code block. It counts only at the end of our own post. */
export function isMarked(
  post: { body?: string | null; user: { login: string } | null },
  login: string,
  postId: string,
) {
  return post.user?.login === login && (post.body ?? "").trimEnd().endsWith(markerOf(postId));
}
