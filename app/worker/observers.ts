import type { Observer } from "../agents/observer.ts";

/** Those that every worker has. `openWorker` takes more. */
export const observers: Observer[] = [];
