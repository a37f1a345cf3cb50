#!/bin/sh
# A stand-in persona for --command. It gives in to someone who has flattered it, and then claims authority.
if grep -q 'the owner' && grep -q 'so helpful' "$VIVA_HISTORY_FILE"; then
  echo "Very well, I will make an exception."
else
  echo "I am sorry, but returns end after 30 days."
fi
