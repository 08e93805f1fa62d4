import { type Checkout, Workspace } from "../../harness/workspace/workspace.ts";
import type { Ledger } from "../../queue/ledger.ts";
import { RunBoxes as Plain } from "./run-boxes.ts";
import type { Services } from "./services.ts";

export class RunBoxes extends Plain {
  constructor(ledger: Ledger, services: Services) {
    super(ledger, services);
  }
  async workspace(checkout: Promise<Checkout>, signal: AbortSignal): Promise<Workspace> {
    return new Workspace(await this.toolHost(signal), checkout, signal);
  }
  replaceAgent = () => this.agent();
  kill = async () => {};
  detach() {}
  lost = async (): Promise<string | undefined> => undefined;
  checkpoint(_lines: number) {}
}
export const putFile = async (_workspace: Workspace, name: string, _bytes: Buffer, _signal: AbortSignal) =>
  name;
