#!/bin/sh
# A pipe that breaks costs nothing: one run is answered in three ways.
#
#   sh examples/disconnect.sh RUN_DIR
here=$(dirname "$0")
run=${1:?give a new folder for the run}

echo '1. The bot answers one question, and disconnects.'
echo '[BOTMARK_A] {"case_id":"stoic/0","content":"Your judgment is in your control. [Enchiridion 1]"}' |
  viva run "$here/suites/stoic" --run-dir "$run" >/dev/null
echo "viva exited with $?."

echo '2. The next is answered in sequential mode.'
viva answer "$run" --id stoic/1 --text 'It is your judgment that stings. [Enchiridion 20]' >/dev/null
viva status "$run"

echo '3. A transcript has the rest.'
viva resume "$run" --replay "$here/answers/stoic.jsonl"
