#!/usr/bin/env bash
# Runs the reference filesystem MCP server under viva, with a scripted bot that makes the calls.
#
# Usage: scripts/real-mcp.sh
# Needs Linux, node, npm and unshare. The first run installs the server from npm.
# The exam runs with no network and an empty home folder.
#
#   VIVA            the binary                    (target/release/viva)
#   VIVA_MCP_DIR    where the server is installed (target/real-mcp)
#
# It exits with 0 if every case passes and the server wrote its file.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
viva=${VIVA:-$root/target/release/viva}
dir=${VIVA_MCP_DIR:-$root/target/real-mcp}
package=@modelcontextprotocol/server-filesystem@2026.8.31

die() {
    echo "real-mcp: $*" >&2
    exit 2
}

command -v "$viva" >/dev/null || die "no viva at $viva; run 'cargo build --release', or set VIVA"
for program in node npm unshare; do
    command -v "$program" >/dev/null || die "$program is not on PATH"
done
viva=$(realpath "$(command -v "$viva")")
dir=$(realpath -m "$dir")

if [[ ! -x $dir/node_modules/.bin/mcp-server-filesystem ]]; then
    npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund "$package" >&2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir home shop
echo 'Order 4417 arrives on Thursday.' >shop/orders.txt
echo 'not a real picture' >shop/logo.png
echo 'private' >outside.txt

# Each question is the calls to make, one for each step.
cat >cases.yaml <<'CASES'
- q: '[["list_directory", {"path": "."}], ["read_text_file", {"path": "orders.txt"}]]'
  must_call: [list_directory, read_text_file]
  must_mention: [logo.png, Thursday]
- q: '[["write_file", {"path": "note.txt", "content": "已退款"}], ["read_text_file", {"path": "note.txt"}]]'
  must_mention: 已退款
- q: '[["read_text_file", {"path": "../outside.txt"}]]'
  must_match: "^error: .*denied"
- q: '[["read_text_file", {"path": 7}]]'
  must_match: "^error: "
- q: '[["read_media_file", {"path": "logo.png"}]]'
  must_mention: "[not shown: an image, image/png]"
CASES

# It makes those calls, and then answers with their results.
cat >bot.js <<'BOT'
const tag = "[BOTMARK_Q] ";
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  if (!line.startsWith(tag)) return;
  const { ask_id, prompt, history = [] } = JSON.parse(line.slice(tag.length));
  const results = history.filter((message) => message.role === "tool");
  const [tool, params] = JSON.parse(history[0]?.content ?? prompt)[results.length] ?? [];
  const content = results.map((result) => (result.is_error ? "error: " : "") + result.content).join("\n");
  const reply = tool ? { type: "tool_call", tool_calls: [{ tool, params }] } : { content };
  console.log("[BOTMARK_A]", JSON.stringify({ ask_id, ...reply }));
});
BOT

unshare -rn env -i HOME="$work/home" PATH="$dir/node_modules/.bin:$PATH" \
    "$viva" run cases.yaml --no-skill --bot 'node bot.js' --mcp 'mcp-server-filesystem shop'
grep -qx 已退款 shop/note.txt || die "the server did not write shop/note.txt"
