#!/usr/bin/env bash
# The action's first step: puts `viva`, and nothing else, on the PATH of the job's later steps.
set -euo pipefail

home=$(mktemp -d "$RUNNER_TEMP/viva.XXXXXX")
python3 -m venv "$home/venv"
"$home/venv/bin/pip" install --disable-pip-version-check -- "${INPUT_PACKAGE:-$GITHUB_ACTION_PATH}"
# The environment's own bin/ would hide the job's Python from the bots that viva starts.
mkdir "$home/bin"
ln -s "$home/venv/bin/viva" "$home/bin/viva"
"$home/bin/viva" --version
echo "$home/bin" >>"$GITHUB_PATH"
