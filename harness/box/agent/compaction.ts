import type * as Pi from "@earendil-works/pi-coding-agent";
import type { Binding } from "../protocol.ts";

/** Tool output of fewer tokens is not worth pruning. */
const OVERSIZED = 500;
/** Pruning costs the provider's cache, so it must free at least this part of the context. */
const WORTH_IT = 0.1;
const PRUNED = "[This output was removed to save room. `recall` can search it.]";
const NO_SUMMARY =
  "The earlier part of this session could not be summarised. It is all on record: use `recall` to search it, starting with the request.";

/** At the threshold, edits that drop old, large tool output. If they are not enough, pi goes on to summarise. */
export function pruning(
  library: typeof Pi,
  { model, compaction }: Binding,
  event: Pi.TurnEndEvent,
  tokens: number,
): Pi.SessionBoundaryDraft[] {
  const threshold = model.contextWindow - compaction.reserveTokens;
  if (tokens <= threshold) return [];
  const edits: Pi.SessionBoundaryDraft[] = [];
  let [newer, freed] = [0, 0];
  for (const { sourceEntry, messages } of event.context.contextEntries.toReversed()) {
    const size = messages.reduce((sum, message) => sum + library.estimateTokens(message), 0);
    const isOld = newer >= compaction.keepRecentTokens && !event.toolResultEntryIds.includes(sourceEntry.id);
    if (isOld && messages[0]?.role === "toolResult" && size > OVERSIZED) {
      edits.push({
        type: "context_edit",
        targetId: sourceEntry.id,
        replacement: { content: [{ type: "text", text: PRUNED }] },
      });
      freed += size;
    }
    newer += size;
  }
  return freed >= WORTH_IT * threshold ? edits : [];
}

/** pi's own summary, or a pointer to the record if that fails, followed by the model's notes. */
export async function summary(
  library: typeof Pi,
  { model, bearer }: Binding,
  event: Pi.SessionBeforeCompactEvent,
  notes: string,
): Promise<Pi.CompactionResult> {
  const { preparation, signal } = event;
  const { firstKeptEntryId, tokensBefore } = preparation;
  const result = await library
    .compact(preparation, model, bearer, undefined, undefined, signal)
    .catch(() => ({ summary: NO_SUMMARY, firstKeptEntryId, tokensBefore }));
  return notes ? { ...result, summary: `${result.summary}\n\nYour notes:\n${notes}` } : result;
}
