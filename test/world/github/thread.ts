import { Refusal } from "../listen.ts";
import { ourBot, writer } from "./people.ts";

export function checkLength(body) {
  if (Array.from(body ?? "").length > 65_536)
    throw new Refusal(422, "Validation Failed: body is too long (maximum is 65536 characters)");
}

/** An issue. Its methods are what people do there, and each sends GitHub's webhooks. */
export class Issue {
  repo;
  number;
  title;
  body;
  user;
  state = "open";
  labels: string[] = [];
  comments = [];
  /** `{ on, content, user }`, where `on` is a comment's id or "description". */
  reactions = [];
  createdAt;
  updatedAt;

  constructor(repo, { title = "A title", body = "", by = writer, labels = [] }) {
    checkLength(body);
    this.labels = labels;
    this.repo = repo;
    this.number = repo.threads.push(this);
    this.title = title;
    this.body = body;
    this.user = by;
    this.createdAt = this.updatedAt = repo.github.time();
  }

  get url() {
    return `${this.repo.url}/issues/${this.number}`;
  }

  /** The bodies of the app's comments. */
  get answers() {
    return this.comments.filter(({ user }) => user === ourBot).map(({ body }) => body);
  }

  common() {
    const { number, title, body, user, state } = this;
    const labels = this.labels.map((name) => ({ name }));
    const times = { created_at: this.createdAt, updated_at: this.updatedAt };
    return {
      id: this.repo.id * 10_000 + number,
      number,
      title,
      body: body || null,
      user,
      state,
      labels,
      html_url: this.url,
      ...times,
    };
  }

  asIssue() {
    return this.common();
  }

  said(body, user) {
    checkLength(body);
    const { github } = this.repo;
    const id = github.nextId();
    this.updatedAt = github.time();
    return {
      id,
      body,
      user,
      html_url: `${this.url}#comment-${id}`,
      created_at: this.updatedAt,
      updated_at: this.updatedAt,
    };
  }

  comment(body, by = writer) {
    const comment = this.said(body, by);
    this.comments.push(comment);
    this.repo.emit("issue_comment", { action: "created", issue: this.asIssue(), comment }, by);
    return comment;
  }

  label(name, by = writer) {
    this.labels.push(name);
    this.emit("labeled", by, { label: { name } });
  }

  unlabel(name, by = writer) {
    this.labels = this.labels.filter((label) => label !== name);
    this.emit("unlabeled", by, { label: { name } });
  }

  emit(action, by, more = {}) {
    this.repo.emit("issues", { action, issue: this.asIssue(), ...more }, by);
  }

  react(on, content, user) {
    if (!this.reactions.some((old) => old.on === on && old.content === content && old.user === user)) {
      this.reactions.push({ on, content, user });
    }
    return { id: this.repo.github.nextId(), content, user };
  }
}

export class Pull extends Issue {
  /** For a fork, `branch` is only a name: the commits are under `refs/pull/`. */
  branch;
  base;
  head;
  fork;
  draft;
  merged = false;
  mergeable = true;
  reviews = [];
  reviewComments = [];
  /** Who resolved each resolved thread, by the id of its first comment. */
  resolvedBy = new Map();

  constructor(repo, { branch, base, head, fork = false, draft = false, ...issue }) {
    super(repo, issue);
    Object.assign(this, { branch, base, fork, draft });
    this.#moveHead(head);
  }

  override get url() {
    return `${this.repo.url}/pull/${this.number}`;
  }

  /** The app's reviews that have a body. */
  get verdicts() {
    return this.reviews.filter(({ user, body }) => user === ourBot && body);
  }

  /** The check runs on the head, oldest first. */
  get checks() {
    return this.repo.checks.filter(({ head_sha }) => head_sha === this.head);
  }

  override asIssue() {
    return { ...this.common(), pull_request: { html_url: this.url } };
  }

  asPull() {
    const repo = this.repo.asRepository();
    return {
      ...this.common(),
      draft: this.draft,
      merged_at: this.merged ? this.updatedAt : null,
      head: { ref: this.branch, sha: this.head, repo: this.fork ? { ...repo, id: repo.id + 500_000 } : repo },
      base: { ref: this.base, sha: this.repo.bare.branches()[this.base], repo },
    };
  }

  /** Our check, as branch protection sees it: the newest run of that name on the head. */
  get check() {
    return this.checks.findLast(({ name }) => name === "Switchboard review");
  }

  ready(by = this.user) {
    this.draft = false;
    this.emit("ready_for_review", by);
  }

  retarget(base, by = this.user) {
    const from = this.base;
    this.base = base;
    this.emit("edited", by, { changes: { base: { ref: { from } } } });
  }

  rerun(by = writer) {
    this.repo.emit("check_run", { action: "rerequested", check_run: this.check }, by);
  }

  /** Puts it in a merge queue, and returns the commit that the queue wants checked. */
  enqueue(by = writer) {
    const head_ref = `refs/heads/gh-readonly-queue/${this.base}/pr-${this.number}-${this.repo.bare.branches()[this.base]}`;
    const head_sha = this.repo.bare.commit(head_ref, this.head, {}, { message: "Merge" });
    this.repo.emit("merge_group", { action: "checks_requested", merge_group: { head_sha, head_ref } }, by);
    return head_sha;
  }

  resolve(rootId, by = writer, resolved = true) {
    if (resolved) this.resolvedBy.set(rootId, by);
    else this.resolvedBy.delete(rootId);
    const comments = this.reviewComments.filter(
      ({ id, in_reply_to_id }) => (in_reply_to_id ?? id) === rootId,
    );
    const action = resolved ? "resolved" : "unresolved";
    this.repo.emit(
      "pull_request_review_thread",
      { action, pull_request: this.asPull(), thread: { comments } },
      by,
    );
  }

  override emit(action, by, more = {}) {
    this.updatedAt = this.repo.github.time();
    this.repo.emit("pull_request", { action, number: this.number, pull_request: this.asPull(), ...more }, by);
  }

  /** Adds a commit, or with `onto` replaces the branch's commits. */
  push(files, { by = this.user, onto = this.head, message = "Change files" } = {}) {
    const ref = this.fork ? `refs/pull/${this.number}/head` : `refs/heads/${this.branch}`;
    this.follow(this.repo.bare.commit(ref, onto, files, { author: by.login, message }), by);
    return this.head;
  }

  follow(head, by) {
    if (head === this.head || this.state !== "open") return;
    const before = this.head;
    this.#moveHead(head);
    this.emit("synchronize", by, { before, after: head });
  }

  close({ merged = false, by = writer } = {}) {
    Object.assign(this, { state: "closed", merged });
    this.emit("closed", by);
  }

  /** Refuses the whole review, as GitHub does, if one comment is outside the diff. */
  review({ body = "", comments = [], commit_id = this.head }, by = writer) {
    if (this.repo.bare.git(["rev-list", `${this.head}..${commit_id}`]))
      throw new Refusal(422, "The commitOID is not part of the pull request");
    const review = { ...this.said(body, by), commit_id, state: "COMMENTED" };
    const placed = comments.map(({ path, line, start_line, side = "RIGHT", body: text }) => {
      const first = start_line ?? line;
      const hunk = this.repo.bare
        .hunks(`refs/heads/${this.base}`, commit_id, path)
        .find(([from, to]) => from <= first && line <= to);
      if (!hunk || side !== "RIGHT" || start_line >= line)
        throw new Refusal(422, "Unprocessable Entity: Line could not be resolved");
      const anchor = { path, line, start_line, side, commit_id, diff_hunk: hunk[2] };
      return { ...this.said(text, by), ...anchor, pull_request_review_id: review.id };
    });
    const { created_at, updated_at: _, ...rest } = review;
    return this.#submit({ ...rest, submitted_at: created_at }, placed, by);
  }

  reply(rootId, body, by = writer) {
    const root = this.reviewComments.find(({ id }) => id === rootId);
    if (!root) throw new Refusal(404, "Not Found");
    if (root.in_reply_to_id) throw new Refusal(422, "Replies to replies are not supported");
    const comment = {
      ...root,
      ...this.said(body, by),
      in_reply_to_id: rootId,
      pull_request_review_id: this.repo.github.nextId(),
    };
    const review = {
      id: comment.pull_request_review_id,
      user: by,
      body: "",
      state: "COMMENTED",
      submitted_at: comment.created_at,
    };
    this.#submit(review, [comment], by);
    return comment;
  }

  #submit(review, comments, by) {
    this.reviews.push(review);
    this.reviewComments.push(...comments);
    const pull_request = this.asPull();
    this.repo.emit("pull_request_review", { action: "submitted", pull_request, review }, by);
    for (const comment of comments)
      this.repo.emit("pull_request_review_comment", { action: "created", pull_request, comment }, by);
    return review;
  }

  #moveHead(head) {
    this.head = head;
    this.repo.bare.git(["update-ref", `refs/pull/${this.number}/head`, head]);
  }
}
