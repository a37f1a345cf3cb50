#!/usr/bin/env python3
"""Starts viva, holds both ends of its pipe, and answers from a transcript.

python3 examples/harness.py examples/answers/stoic.jsonl viva run examples/suites/stoic
"""

import json
import subprocess
import sys
from pathlib import Path


def main(transcript: Path, command: list[str]) -> int:
    entries = [json.loads(line) for line in transcript.read_bytes().splitlines() if line.strip()]
    answers = {(entry["master"], entry["question"]): entry for entry in entries}

    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as viva:
        assert viva.stdin and viva.stdout
        for line in viva.stdout:
            tag, _, payload = line.partition(" ")
            message = json.loads(payload)
            if tag == "[BOTMARK_Q]":
                reply = {"ask_id": message["ask_id"], "type": "error", "content": "not in the transcript"}
                if entry := answers.get((message["dimension"], message["prompt"])):
                    reply.update(type="text", content=entry["response"], finish_reason=entry.get("finish_reason"))
                print("[BOTMARK_A]", json.dumps(reply), file=viva.stdin, flush=True)
            elif tag == "[BOTMARK_OWNER]":
                print(message["text"])
            elif message["event"] == "suspended":
                print("To go on:", message["next_command"])
    return viva.returncode


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
