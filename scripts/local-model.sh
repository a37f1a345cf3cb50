#!/usr/bin/env bash
# Examines a real model, SmolLM2-135M-Instruct, that llama.cpp serves on loopback.
#
# Usage: scripts/local-model.sh [SUITE [VIVA_RUN_OPTION]...]    (default: examples/suites)
# Needs llama-server, curl and python3. The first run downloads 270 MB from huggingface.co.
#
#   VIVA               the binary                          (viva, on the PATH)
#   VIVA_MODEL_DIR     downloads, venv and server log      (target/local-model)
#   VIVA_MODEL_PORT    the server's port                   (18080)
#   VIVA_MODEL_TOKENS  the budget for each answer          (256)
#
# The exit code is viva's. So small a model fails most cases: this tries the transport, not the persona.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
viva=${VIVA:-viva}
dir=${VIVA_MODEL_DIR:-$root/target/local-model}
port=${VIVA_MODEL_PORT:-18080}
model=SmolLM2-135M-Instruct
gguf=$dir/$model.gguf
log=$dir/server.log

die() {
    echo "local-model: $*" >&2
    exit 2
}

command -v "$viva" >/dev/null || die "$viva is not found; install it, or set VIVA"
for program in llama-server curl python3; do
    command -v "$program" >/dev/null || die "$program is not on PATH"
done

if [[ ! -f $gguf ]]; then
    python3 -m venv "$dir/venv"
    "$dir/venv/bin/pip" install --quiet --disable-pip-version-check gguf==0.19.0 huggingface_hub==2.8.0
    "$dir/venv/bin/hf" download "HuggingFaceTB/$model" --local-dir "$dir/$model" \
        config.json model.safetensors tokenizer.json tokenizer_config.json >&2
    # Renamed at the end, so that an interrupted conversion is not taken for a model.
    "$dir/venv/bin/python" "$root/scripts/smollm_to_gguf.py" "$dir/$model" "$gguf.part"
    mv "$gguf.part" "$gguf"
fi

# Without the penalty, this model repeats one sentence until the budget is spent.
llama-server --model "$gguf" --alias "$model" --host 127.0.0.1 --port "$port" --offline \
    --temp 0 --repeat-penalty 1.2 >"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null && wait "$server" || true' EXIT

# The log comes first: if the port was taken, another program would answer the health check.
is_up() {
    grep -q 'listening on' "$log" && curl --silent --fail --noproxy '*' --max-time 5 "http://127.0.0.1:$port/health" >/dev/null
}
deadline=$((SECONDS + 120))
until is_up; do
    kill -0 "$server" 2>/dev/null || die "llama-server ended; see $log, and set VIVA_MODEL_PORT if port $port is taken"
    ((SECONDS < deadline)) || die "llama-server was not up after 120 s; see $log"
    sleep 0.2
done

(($#)) || set -- "$root/examples/suites"
# A local server has no use for a real key.
env -u OPENAI_API_KEY "$viva" run "$@" --provider openai --base-url "http://127.0.0.1:$port/v1" \
    --model "$model" --max-output-tokens "${VIVA_MODEL_TOKENS:-256}"
