/** Every Redis key we use. The hash tag keeps them in one cluster slot, so that a script may touch any of them. */
export const PREFIX = "{sb}";

export const keys = {
  /** Hash: the run as admitted, its lease and, at last, its ending. */
  run: (id: string) => `${PREFIX}:run:${id}`,
  /** List: pi's session, header first, one line each. */
  session: (id: string) => `${PREFIX}:run:${id}:session`,
  /** List: what the worker decided and metered. */
  events: (id: string) => `${PREFIX}:run:${id}:events`,
  /** Hash: named values that the run's stages keep. */
  facts: (id: string) => `${PREFIX}:run:${id}:facts`,
  /** Hash: tool calls by id, empty while running and then the result. */
  calls: (id: string) => `${PREFIX}:run:${id}:calls`,
  /** List: a lane's unfinished runs. The first is live and the rest wait. */
  lane: (lane: string) => `${PREFIX}:lane:${lane}`,
  /** Sorted set: live runs, by the time at which each should be offered to a worker again. */
  live: `${PREFIX}:live`,
  /** String: a request that was answered without a run. */
  answered: (requestId: string) => `${PREFIX}:answered:${requestId}`,
  /** List: a thread's undelivered posts, in order. */
  outbox: (thread: string) => `${PREFIX}:outbox:${thread}`,
  /** Hash: who is publishing the thread, and how often its first post has been tried. */
  publisher: (thread: string) => `${PREFIX}:outbox:${thread}:publisher`,
  /** Sorted set: threads with undelivered posts, by the time from which a publisher may take them. */
  outboxDue: `${PREFIX}:outbox-due`,
  /** List: posts that were refused for good. */
  undeliverable: `${PREFIX}:undeliverable`,
  /** String: where a delivered post landed. */
  receipt: (postId: string) => `${PREFIX}:receipt:${postId}`,
};
