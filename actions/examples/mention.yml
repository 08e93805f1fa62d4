name: Switchboard
on:
  issues: { types: [opened] }
  issue_comment: { types: [created] }
  pull_request_review: { types: [submitted] }
  pull_request_review_comment: { types: [created] }

jobs:
  answer:
    if: contains(github.event.comment.body || github.event.review.body || github.event.issue.body, '@switchboard')
    runs-on: ubuntu-latest
    timeout-minutes: 125
    concurrency:
      group: switchboard-${{ github.event.issue.number || github.event.pull_request.number }}
      # Otherwise a new mention cancels one that waits. act 0.2.87 and actionlint 1.7.12 do not know this key.
      queue: max
    permissions:
      contents: write # push branches
      issues: write
      pull-requests: write
      checks: write # for `@switchboard review`
      statuses: read
      actions: read # the logs of failing jobs
    steps:
      # No checkout is needed. Steps such as actions/setup-go can go here: their tools work in the sandbox.
      - uses: your-org/switchboard/actions@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
