name: Review
on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    concurrency:
      group: switchboard-review-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read # with write, the threads of fixed findings are resolved too
      issues: read
      pull-requests: write
      checks: write
      statuses: read
      actions: read
    steps:
      - uses: your-org/switchboard/actions@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
