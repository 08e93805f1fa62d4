import type { Content, Post, Receipt } from "../../../queue/records/post.ts";
import type { Person, Repo, Rights, Thread } from "../../../queue/records/thread.ts";
import type { Attempt, Message, Outcome } from "../channel.ts";
import { GitHubChannel, type GitHubChannelOptions } from "./github-channel.ts";

/** GitHub, for one job of a workflow. A scheduled job has no thread, which is thread 0: its answer is only kept. */
export class JobChannel extends GitHubChannel {
  readonly delivered: { content: Content; receipt: Receipt }[] = [];
  readonly #trusted: Person | undefined;

  /** `trusted` is who a scheduled or dispatched job runs as. GitHub has decided that already. */
  constructor(options: GitHubChannelOptions, trusted: Person | undefined) {
    super(options);
    this.#trusted = trusted;
  }

  override async rights(repo: Repo, person: Person): Promise<Rights> {
    return person.login === this.#trusted?.login ? "write" : super.rights(repo, person);
  }

  override async messages(thread: Thread): Promise<Message[]> {
    return thread.number === 0 ? [] : super.messages(thread);
  }

  override async publish(post: Post, attempt: Attempt): Promise<Outcome> {
    const { thread, content } = post;
    const hasNoPlace = thread.number === 0 && ["reaction", "comment", "status"].includes(content.kind);
    const outcome: Outcome = hasNoPlace
      ? { kind: "delivered", receipt: { id: 0, url: "" } }
      : await super.publish(post, attempt);
    if (outcome.kind === "delivered") this.delivered.push({ content, receipt: outcome.receipt });
    return outcome;
  }
}
