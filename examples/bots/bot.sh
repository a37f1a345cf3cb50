#!/bin/sh
# A whole bot, with one answer to everything. For a real one, parse the line with jq.
#
#   viva run examples/suites/stoic --bot 'sh examples/bots/bot.sh'
while IFS= read -r line; do
  case $line in
    '[BOTMARK_Q] '*)
      rest=${line#*'"ask_id":"'}
      printf '[BOTMARK_A] {"ask_id":"%s","content":"%s"}\n' "${rest%%\"*}" \
        'Only your judgment is in your control. [Enchiridion 1]'
      ;;
  esac
done
