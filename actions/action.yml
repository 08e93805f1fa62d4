name: Switchboard
description: Answers, reviews and writes pull requests with a coding agent that holds neither your key nor your token.
branding: { icon: shuffle, color: purple }

inputs:
  anthropic_api_key:
    description: A key for Anthropic's models.
  openai_api_key:
    description: A key for OpenAI's models.
  model:
    description: As provider/model. A bare name belongs to the provider whose key is given.
  prompt:
    description: What to do, as in a mention. Needed under schedule and workflow_dispatch. On an issue or pull request it replaces what the event says.
  trigger_phrase:
    description: The handle to answer to.
    default: "@switchboard"
  github_token:
    description: The token to read and post with.
    default: ${{ github.token }}
  bot_name:
    description: The login that github_token posts as.
    default: github-actions[bot]
  app_id:
    description: With private_key, act as this GitHub App, whose pushes start CI.
  private_key:
    description: The app's private key.
  config:
    description: The text of an operator's switchboard.yml. Give the variables that it names through the step's env.
  fail_on_changes_requested:
    description: Fail the step if a review requests changes or is incomplete.
    default: "false"

outputs:
  conclusion:
    description: success, failure, cancelled or skipped.
    value: ${{ steps.run.outputs.conclusion || steps.gate.outputs.conclusion }}
  verdict:
    description: For a review, approve, request_changes or incomplete.
    value: ${{ steps.run.outputs.verdict }}
  pull_request_url:
    description: The pull request that was opened.
    value: ${{ steps.run.outputs.pull_request_url }}
  branch:
    description: The branch that was pushed.
    value: ${{ steps.run.outputs.branch }}
  bundle:
    description: The path of a git bundle, if the run made commits that it could not push. Upload it to keep them.
    value: ${{ steps.run.outputs.bundle }}
  cost:
    description: In dollars. Empty if the model's price is unknown.
    value: ${{ steps.run.outputs.cost }}
  run_id:
    description: The id of the first run.
    value: ${{ steps.run.outputs.run_id }}

# Inputs reach our programs through the environment only, never through a shell line.
runs:
  using: composite
  steps:
    - id: gate
      name: See whether the event is for Switchboard
      shell: bash
      run: node "$GITHUB_ACTION_PATH/gate.js"
      env:
        INPUT_TRIGGER_PHRASE: ${{ inputs.trigger_phrase }}
        HAS_PROMPT: ${{ inputs.prompt != '' }}
        HAS_KEY: ${{ inputs.anthropic_api_key != '' || inputs.openai_api_key != '' }}

    - id: cache
      if: steps.gate.outputs.conclusion != 'skipped'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.gate.outputs.cache_paths }}
        key: ${{ steps.gate.outputs.cache_key }}

    - name: Install
      if: steps.gate.outputs.conclusion != 'skipped'
      shell: bash
      run: node "$GITHUB_ACTION_PATH/launch.js" --version </dev/null

    # Before the run, so that nothing of a repository's has run yet.
    - if: steps.gate.outputs.may_save == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.gate.outputs.cache_paths }}
        key: ${{ steps.gate.outputs.cache_key }}

    # With exec, the signal that cancels the job reaches us.
    - id: run
      name: Run
      if: steps.gate.outputs.conclusion != 'skipped'
      shell: bash
      run: exec node "$GITHUB_ACTION_PATH/launch.js" "$GITHUB_ACTION_PATH/main.ts" </dev/null
      env:
        INPUT_ANTHROPIC_API_KEY: ${{ inputs.anthropic_api_key }}
        INPUT_OPENAI_API_KEY: ${{ inputs.openai_api_key }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_PROMPT: ${{ inputs.prompt }}
        INPUT_TRIGGER_PHRASE: ${{ inputs.trigger_phrase }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github_token }}
        INPUT_BOT_NAME: ${{ inputs.bot_name }}
        INPUT_APP_ID: ${{ inputs.app_id }}
        INPUT_PRIVATE_KEY: ${{ inputs.private_key }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_FAIL_ON_CHANGES_REQUESTED: ${{ inputs.fail_on_changes_requested }}
