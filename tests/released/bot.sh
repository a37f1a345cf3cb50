#!/bin/sh
# Each form of reply that viva 0.1.0 documents.
while IFS= read -r line; do
  printf '%s\n' "$line" >>heard
  id=${line#*'"ask_id":"'}
  id=${id%%\"*}
  case $line in
    *'"prompt":"Capital?"'*) echo '[BOTMARK_A] {"case_id": "s/0", "type": "text", "content": "Paris"}' ;;
    *'"prompt":"Order?"'*) echo "[BOTMARK_A] {\"ask_id\": \"$id\", \"type\": \"tool_call\", \"tool_calls\": [{\"tool\": \"find\"}]}" ;;
    *'"prompt":"Broken?"'*) echo "[BOTMARK_A] {\"ask_id\": \"$id\", \"type\": \"error\", \"content\": \"down\"}" ;;
    '[BOTMARK_Q] '*) echo '[BOTMARK_A] Paris' ;;
  esac
done
