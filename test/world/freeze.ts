// Freezes each run whose issue is titled "Freeze at N" just before its Nth durable step, for good.
// Killing the process then is, for that run, the same as killing it at that step.
import { Lease } from "../../queue/lease.ts";
import { Runs } from "../../queue/runs.ts";

const steps = new Map();

function freezeBefore(prototype, method, leaseIn) {
  const original = prototype[method];
  prototype[method] = function (...args) {
    const { id, request } = leaseIn(this, args).run;
    const at = Number(/^Freeze at (\d+)$/.exec(request.subject.title)?.[1]);
    steps.set(id, (steps.get(id) ?? 0) + 1);
    if (steps.get(id) === at) console.log(`Frozen at ${at}.`);
    return steps.get(id) >= at ? new Promise(() => {}) : original.apply(this, args);
  };
}

freezeBefore(Lease.prototype, "write", (lease) => lease);
freezeBefore(Lease.prototype, "reserve", (lease) => lease);
freezeBefore(Runs.prototype, "end", (_, [lease]) => lease);
