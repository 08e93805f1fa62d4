import type { Observer } from "../agents/observer.ts";
import { shipObserver } from "../ship/observer.ts";

/** Those that every worker has. `openWorker` takes more. */
export const observers: Observer[] = [shipObserver];
