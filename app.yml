# The GitHub App's manifest: the least that Switchboard needs.
name: Switchboard
description: Answers, reviews and writes pull requests with a coding agent that holds no secret.
public: false
default_permissions:
  metadata: read # who has write access
  contents: write # fetch, push branches, and resolve review threads
  issues: write # comments and reactions
  pull_requests: write # reviews and new pull requests
  checks: write # the "Switchboard review" check
  statuses: read # CI that reports commit statuses
  actions: read # the logs of failing jobs
  merge_queues: read # the check in a merge queue
default_events:
  - issues
  - issue_comment
  - pull_request
  - pull_request_review
  - pull_request_review_comment
  - pull_request_review_thread
  - check_run
  - check_suite
  - status
  - push
  - merge_group
