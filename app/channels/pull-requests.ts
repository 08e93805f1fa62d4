/** What reviews, coding and ship need from a channel that has pull requests. */
export type PullRequests = object;
