import type { Effects } from "../../queue/effects.ts";
import type { Run } from "../../queue/records/run.ts";
import type { OperatorConfig } from "../config/operator.ts";
import type { RepoConfig } from "../config/repository.ts";
import type { Report } from "./preset.ts";

/** Hears of every run. It does no I/O: what it returns happens in the same atomic step as the event itself. */
export interface Observer {
  admitted?(event: { run: Run; config: OperatorConfig; repoConfig: RepoConfig }): Effects;
  /** Its preset is known by now. */
  began?(event: { run: Run; config: OperatorConfig; repoConfig: RepoConfig; now: number }): Effects;
  /** Its spending has passed 80% of a cap. */
  nearCap?(event: {
    run: Run;
    config: OperatorConfig;
    repoConfig: RepoConfig;
    cap: "cost" | "person" | "installation";
  }): Effects;
  ended?(report: Report): Effects;
}
