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
  /** Hash: bytes that a live run keeps, such as its checkpoint. */
  blobs: (id: string) => `${PREFIX}:run:${id}:blobs`,
  /** Hash: bytes that stay with the finished record. */
  kept: (id: string) => `${PREFIX}:run:${id}:kept`,
  /** Sorted set: live runs, by the time at which each one's lease runs out: +inf while nobody holds it. */
  live: `${PREFIX}:live`,
  /** Sorted set: runs that have ended and are not archived yet. */
  ended: `${PREFIX}:ended`,
  /** Hash: how many unfinished runs there are, by repository and in all. */
  unfinished: `${PREFIX}:unfinished`,
  /** String: present while the operator has paused new work. */
  paused: `${PREFIX}:paused`,
  /** Hash: each worker's heartbeat. */
  workers: `${PREFIX}:workers`,
  /** Sorted set: finished runs whose records are compressed, by when. */
  archived: `${PREFIX}:archived`,
  /** String: the memory that those records take. */
  archivedBytes: `${PREFIX}:archived-bytes`,
  /** String: the dollars spent from an account. */
  spent: (account: string) => `${PREFIX}:spent:${account}`,
  /** String: a count within a window of time. */
  counter: (name: string) => `${PREFIX}:counter:${name}`,
  /** String: the time up to which failed deliveries have been looked for. */
  caughtUpTo: `${PREFIX}:caught-up-to`,
  /** String: how often GitHub has been asked to make a delivery again. */
  redelivered: (guid: string) => `${PREFIX}:redelivered:${guid}`,
  /** String: the version of the stored data's format. */
  format: `${PREFIX}:format`,
  /** The channel of `Signals`. */
  signals: `${PREFIX}:signals`,
  /** String: one of a repository's documents. */
  doc: (repoId: number, name: string, id: string) => `${PREFIX}:repo:${repoId}:${name}:${id}`,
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
