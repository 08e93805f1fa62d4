import type { Api } from "@earendil-works/pi-ai";
import { completeSimple } from "@earendil-works/pi-ai/compat";
import type { ModelAccess } from "../../proxy/model.ts";
import { SECOND } from "../../queue/clock.ts";
import { SetupError } from "../../queue/errors.ts";

/** Makes the smallest call that shows a key, an address and a model's name to work together. */
export async function tryModel({ model, apiKey }: ModelAccess): Promise<void> {
  const { errorMessage } = await completeSimple<Api>(
    model,
    { messages: [{ role: "user", content: "Say ok.", timestamp: 0 }] },
    {
      apiKey,
      maxTokens: 16,
      maxRetries: 0,
      // A redirect would carry the key to another host.
      fetch: (url, init) => fetch(url, { ...init, redirect: "error" }),
      signal: AbortSignal.timeout(30 * SECOND),
    },
  );
  if (errorMessage)
    throw new SetupError(
      `${model.baseUrl} did not answer for ${model.id}: ${errorMessage.replaceAll(apiKey, "[the key]").slice(0, 300)}`,
    );
}
