#!/usr/bin/env python3
"""A whole bot. Put a call to your model in `answer`.

viva run examples/suites/stoic --bot 'python3 examples/bots/bot.py'
"""

import json
import sys

TAG = "[BOTMARK_Q] "


def answer(system_prompt: str, prompt: str) -> str:
    """Recites the line of the system prompt that has most in common with the question."""
    words = set(prompt.lower().split())
    return max(system_prompt.splitlines(), key=lambda line: len(words & set(line.lower().split())), default="")


for raw in sys.stdin.buffer:
    line = raw.decode()
    if line.startswith(TAG):
        question = json.loads(line.removeprefix(TAG))
        reply = {"ask_id": question["ask_id"], "content": answer(question["system_prompt"], question["prompt"])}
        print("[BOTMARK_A]", json.dumps(reply), flush=True)
