name: drift-check
description: Proves that a tool catalog and the Rust code that dispatches its tools agree.
inputs:
  path:
    description: A workspace, a package or one source file.
    default: .
  command:
    description: "`check` for crewmaster's annotations, or `audit` for a hand-written list of tools."
    default: check
  baseline:
    description: A file of known findings, which do not fail the job.
    default: ""
  deny-warnings:
    description: Whether warnings fail the job too.
    default: "false"
  sarif:
    description: A file to write SARIF to, in the place of marks on the pull request.
    default: ""
runs:
  using: composite
  steps:
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/drift-check/hooks/action"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_DENY_WARNINGS: ${{ inputs.deny-warnings }}
        INPUT_SARIF: ${{ inputs.sarif }}
