#!/bin/sh
# A stand-in for a model: it answers every question by reciting its system prompt.
while IFS= read -r line; do
  case $line in '[BOTMARK_Q] '*) ;; *) continue ;; esac
  id=${line#*'"ask_id":'}
  prompt=${line#*',"system_prompt":'}
  printf '[BOTMARK_A] {"ask_id":%s,"content":%s}\n' "${id%%,*}" "${prompt%%',"dimension":'*}"
done
