import type { Effects } from "../../queue/effects.ts";
import type { Request } from "../../queue/records/request.ts";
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
  /** A ship is no run, but it ends too. `outcome` is plain text. */
  shipEnded?(event: {
    id: string;
    request: Request;
    ready: boolean;
    outcome: string;
    dollars: number;
    config: OperatorConfig;
    repoConfig: RepoConfig;
  }): Effects;
  ended?(report: Report): Effects;
}
