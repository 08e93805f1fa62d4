import type { Handler } from "./admission.ts";

export const admitReach: Handler = async () => false;
