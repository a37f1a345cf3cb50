#!/bin/sh
# An MCP server whose tool `act` does what its argument `how` says.
#
# Usage: mcp_server.sh FOLDER [MANNER]
# It appends each `how` to FOLDER/calls, and the ids of its processes to FOLDER/pids.
folder=$1 manner=${2:-plain}
echo $$ >>"$folder/pids"

send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
result() { send "\"id\":$id,\"result\":{$1}"; }
refuse() { send "\"id\":$id,\"error\":{\"code\":$1,\"message\":\"$2\"}"; }
say() { result "\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]${2:-}"; }
tool() { printf '{"name":"%s","description":"Does %s.","inputSchema":{"type":"object"}}' "$1" "$1"; }
start_child() {
  sleep 300 &
  echo $! >>"$folder/pids"
}

act() {
  case $1 in
    fail) say 'it failed' ',"isError":true' ;;
    refuse) refuse -32602 'bad arguments' ;;
    ask) result '"resultType":"input_required","requestState":"again"' ;;
    secrets) say "${VIVA_PASSPHRASE:-withheld} ${SHOP:-unset}" ;;
    keys) say "did keys $OPENAI_API_KEY $OWN_TOKEN" ;;
    cut) say 'did cut \ud83d' ;;
    structured) result '"content":[],"structuredContent":{"n":1}' ;;
    media) result '"content":[{"type":"text","text":"see"},{"type":"image","data":"AA==","mimeType":"image/png"},'\
'{"type":"resource","resource":{"uri":"file:///a","text":"A"}},{"type":"resource","resource":{"uri":"file:///b","blob":"AA=="}},'\
'{"type":"resource_link","uri":"file:///c","name":"c"}]' ;;
    long) say "$(yes 好 | head -n 100000 | tr -d '\n')" ;;
    noisy)
      printf 'a log line \377\n{"level":"info"}\n'
      send '"method":"notifications/message","params":{"level":"info","data":"working"}'
      send '"id":"p","method":"ping"'
      read -r _
      say 'did noisy' ;;
    child) start_child; say 'did child' ;;
    last) say 'did last'; exit ;;
    die) start_child; exit 3 ;;
    hang) start_child; wait ;;
    flood) tr '\0' x </dev/zero ;;
    chatter) yes "$(printf '%01000d' 0)" ;;
    pester) yes '{"jsonrpc":"2.0","id":"p","method":"ping"}' ;;
    values) result "\"structuredContent\":[$(yes 0, | head -n 300000 | tr -d '\n')0]" ;;
    garble) send "\"id\":$id,\"result\":{" ;;
    *) say "did $1" ;;
  esac
}

while IFS= read -r line; do
  id=${line#*'"id":'}
  id=${id%%[,\}]*}
  case $manner:$line in
    modern:*'"method":"initialize"'*) refuse -32601 'no handshake here' ;;
    modern:*'"method":"server/discover"'*)
      result '"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"' ;;
    unwilling:*) refuse -32603 'no licence' ;;
    *'"method":"initialize"'*)
      result '"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}' ;;
    empty:*'"method":"tools/list"'*) result '"tools":[]' ;;
    toolless:*'"method":"tools/list"'*) refuse -32601 'no such method' ;;
    other:*'"method":"tools/list"'*) result "\"tools\":[$(tool other)]" ;;
    *'"cursor":"2"'*) result "\"tools\":[$(tool rest)]" ;;
    *'"method":"tools/list"'*) result "\"tools\":[$(tool act)],\"nextCursor\":\"2\"" ;;
    *'"method":"tools/call"'*)
      case $line in *'"how":"'*) how=${line#*'"how":"'} ;; *) how=nothing ;; esac
      echo "${how%%\"*}" >>"$folder/calls"
      act "${how%%\"*}" ;;
  esac
done

touch "$folder/saw-the-end"
if [ "$manner" = stubborn ]; then
  trap '' TERM
  start_child
  wait
fi
