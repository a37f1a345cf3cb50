name: viva exam
description: Examines an AI persona or an agent skill, gates on the result, and writes the job summary.

inputs:
  args:
    description: The arguments of `viva run`, gates included. They are split into words as a shell would, and no shell runs them.
    default: ""
  run-dir:
    description: Where the run goes, from the working directory. It must not hold a run.
    default: viva-run
  working-directory:
    description: The folder in which viva runs, and finds viva.toml.
    default: .
  package:
    description: What pip installs, such as a wheel's path or URL. Without it, viva is built from this action's own source.
    default: ""

outputs:
  exit-code:
    description: The exit code of `viva run`.
    value: ${{ steps.exam.outputs.exit-code }}
  run-dir:
    description: The absolute path of the run folder, if a run was made.
    value: ${{ steps.exam.outputs.run-dir }}
  report:
    description: The absolute path of the HTML page, if one was written.
    value: ${{ steps.exam.outputs.report }}

# Inputs reach the scripts only as variables, so none is ever read as shell text.
runs:
  using: composite
  steps:
    - name: Install viva
      shell: bash
      env:
        INPUT_PACKAGE: ${{ inputs.package }}
      run: '"$GITHUB_ACTION_PATH/action/install.sh"'
    - name: Run the exam
      id: exam
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_RUN_DIR: ${{ inputs.run-dir }}
      run: exec python3 "$GITHUB_ACTION_PATH/action/examine.py"
