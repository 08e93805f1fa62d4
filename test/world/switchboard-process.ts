import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** One real Switchboard process. */
export class SwitchboardProcess {
  child;
  url;
  log = "";
  exited;

  static async start(role, { env, cwd, aheadMs, offline }) {
    const started = new SwitchboardProcess();
    const execArgv = offline ? ["--import", join(import.meta.dirname, "loopback-only.ts")] : [];
    const child = fork(join(import.meta.dirname, "process-main.ts"), [role, String(aheadMs)], {
      env,
      cwd,
      execArgv,
      silent: true,
    });
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (started.log += chunk));
    const exited = once(child, "exit");
    const [url] = await Promise.race([once(child, "message"), exited]);
    if (typeof url !== "string") throw new Error(`Switchboard did not start:\n${started.log}`);
    return Object.assign(started, { child, exited, url });
  }

  get isRunning() {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  async advance(ms) {
    this.child.send(ms);
    await once(this.child, "message");
  }

  async stop(signal = "SIGTERM") {
    this.child.kill(signal);
    // It may have been paused.
    this.child.kill("SIGCONT");
    await this.exited;
  }
}
