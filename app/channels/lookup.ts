/** What the agents' tools may ask of a channel. */
export type Lookup = object;
