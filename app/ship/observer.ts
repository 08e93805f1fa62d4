import type { Observer } from "../agents/observer.ts";
import { isShipId, wake } from "./state.ts";

/** Wakes a ship when its round ends. The request goes behind the round's posts, so those have landed by then. */
export const shipObserver: Observer = {
  ended: ({ run }) =>
    isShipId(run.parent)
      ? { posts: [{ kind: "request", key: "ship", request: wake(run.parent, run.request, run.id) }] }
      : {},
};
