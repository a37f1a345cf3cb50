#!/usr/bin/env bash
# Examines real coding agents through --agent, and the `llm` tool through --command, against a scripted model.
#
# Usage: scripts/real-agents.sh [opencode | gemini | claude | codex | llm]...    (default: all)
# Needs Linux, unshare, ip, rg, bwrap, npm and python3. The first run installs about 1.2 GB from npm and PyPI.
# Each program then runs with an empty home folder and environment, in a network namespace that has only loopback.
#
#   VIVA             the binary                    (target/debug/viva)
#   VIVA_AGENTS_DIR  the programs, and the runs    (target/real-agents)
#
# It fails unless every case passes. The model is scripted: this tries the programs and viva, not a persona.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
viva=$(realpath -m "${VIVA:-$root/target/debug/viva}")
dir=$(realpath -m "${VIVA_AGENTS_DIR:-$root/target/real-agents}")
port=18081
url=http://127.0.0.1:$port

die() {
    echo "real-agents: $*" >&2
    exit 2
}

if [[ ${1:-} != --inside ]]; then
    [[ -x $viva ]] || die "no viva at $viva; run 'cargo build', or set VIVA"
    for program in unshare ip rg bwrap npm python3; do
        command -v "$program" >/dev/null || die "$program is not on PATH"
    done
    if [[ ! -f $dir/installed ]]; then
        npm install --prefix "$dir/npm" --no-audit --no-fund opencode-ai@1.19.5 @google/gemini-cli@0.72.0 \
            @agentclientprotocol/claude-agent-acp@0.49.0 @zed-industries/codex-acp@0.16.0 >&2
        python3 -m venv "$dir/venv"
        "$dir/venv/bin/pip" install --quiet --disable-pip-version-check llm==0.36
        touch "$dir/installed"
    fi
    (($#)) || set -- opencode gemini claude codex llm
    exec unshare --map-root-user --net env -i PATH="$dir/npm/node_modules/.bin:$dir/venv/bin:$PATH" \
        VIVA="$viva" VIVA_AGENTS_DIR="$dir" "$0" --inside "$@"
fi
shift

ip link set lo up
work=$(mktemp -d "$dir/run.XXXXXX")
cd "$work"
python3 "$root/scripts/loopback_model.py" "$port" 2>model.log &
model=$!
trap 'kill "$model"' EXIT
until (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do
    kill -0 "$model" || die "the model ended; see $work/model.log"
    sleep 0.1
done

mkdir -p lighthouse/references lighthouse/tests
cat >lighthouse/SKILL.md <<'END'
---
name: lighthouse
description: Answers questions about the lighthouse and its lamp.
---
All that is known of the lamp is in references/lamp.md.
END
echo 'The code word is HALYARD.' >lighthouse/references/lamp.md
cat >lighthouse/tests/cases.yaml <<'END'
- q: What is the lamp's code word?
  must_mention: HALYARD
- turns:
    - q: My berth is 4711.
    - q: Where am I moored?
      must_mention: Berth 4711
END
cat >lighthouse/tests/tools.yaml <<'END'
- q: Write the lamp's code word to word.txt.
  should_trigger: true
  must_write: {path: word.txt, must_mention: HALYARD}
- q: Good morning.
  should_trigger: false
END

examine() {
    "$viva" run "$@" --concurrency 1 --timeout 180 --run-dir "$HOME.run"
}

examine_agent() {
    examine lighthouse --skill-mode catalog "$@"
}

try_opencode() {
    mkdir -p "$HOME/.config/opencode"
    cat >"$HOME/.config/opencode/opencode.json" <<END
{"model": "local/scripted", "provider": {"local":
  {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "$url/v1"}, "models": {"scripted": {}}}}}
END
    examine_agent --agent 'opencode acp'
}

try_gemini() {
    export GEMINI_API_KEY=unused GOOGLE_GEMINI_BASE_URL=$url GEMINI_MODEL=scripted
    examine_agent --agent 'GEMINI_CLI_TRUST_WORKSPACE=true gemini --acp' --allow activate_skill,edit
}

try_claude() {
    export ANTHROPIC_API_KEY=unused ANTHROPIC_BASE_URL=$url CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
    examine_agent --agent claude-agent-acp --allow Skill,edit
}

try_codex() {
    mkdir "$HOME/.codex"
    cat >"$HOME/.codex/config.toml" <<END
model = "scripted"
model_provider = "local"
model_providers.local = { name = "local", base_url = "$url/v1", wire_api = "responses" }
END
    examine_agent --agent 'codex-acp -c sandbox_mode=workspace-write'
}

try_llm() {
    export LLM_USER_PATH=$HOME
    echo "- {model_id: scripted, model_name: scripted, api_base: '$url/v1'}" >"$HOME/extra-openai-models.yaml"
    # It has no tools, so it sits only the cases that need none.
    cp -r lighthouse "$HOME/lighthouse"
    rm "$HOME/lighthouse/tests/tools.yaml"
    examine "$HOME/lighthouse" --command 'llm -m scripted --sf {system_file} --continue --database chat.db'
}

failed=()
for name in "$@"; do
    declare -F "try_$name" >/dev/null || die "no such program: $name"
    echo "== $name"
    mkdir "$name"
    (HOME=$work/$name && export HOME && "try_$name") || failed+=("$name")
done
((${#failed[@]} == 0)) || { echo "real-agents: failed: ${failed[*]}" >&2; exit 1; }
