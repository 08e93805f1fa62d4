# pull_request_target has your secrets, so this job must never check out or run the fork's code.
# Switchboard fetches it into its sandbox only, and saves no cache here. Add no other step.
name: Review forks
on:
  pull_request_target:
    types: [opened, synchronize, reopened, ready_for_review]

jobs:
  review:
    if: github.event.pull_request.head.repo.id != github.event.repository.id
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: switchboard-fork-review-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      issues: read
      pull-requests: write
      checks: write
      statuses: read
      actions: read
    steps:
      - uses: your-org/switchboard/actions@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
