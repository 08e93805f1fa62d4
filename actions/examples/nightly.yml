name: Nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

jobs:
  mend:
    runs-on: ubuntu-latest
    timeout-minutes: 95
    concurrency: switchboard-nightly
    permissions:
      contents: write
      issues: read
      pull-requests: write
      checks: write # the new pull request is reviewed
      statuses: read
      actions: read
    steps:
      - id: switchboard
        uses: your-org/switchboard/actions@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
          prompt: agent:coding budget:$3 Run the tests. If one fails, fix its cause. If all pass, change nothing.
      - if: steps.switchboard.outputs.pull_request_url
        run: echo "Opened $URL"
        env:
          URL: ${{ steps.switchboard.outputs.pull_request_url }}
