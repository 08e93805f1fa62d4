import type { Api, Model } from "@earendil-works/pi-ai";
import type { WireName } from "./wires/wires.ts";

/** A model and the way to reach it. */
export interface ModelAccess {
  /** What pi is told about the model. It holds no secret. `maxTokens` is the output cap. */
  model: Model<Api> & { api: WireName };
  apiKey: string;
  /** False when `model.cost` is only a placeholder. */
  priced: boolean;
}
