"""The baseline for an API run: sends an exam's requests, four at a time, and grades and stores nothing."""

import json
import sys
import threading
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


def ask(paper: Any, cases: list[Any], address: str) -> None:
    connection = HTTPConnection(address)
    for case in cases:
        system = paper["prompts"][paper["suites"][case["suite"]]["prompt"]]
        messages = [{"role": "system", "content": system}, {"role": "user", "content": case["turns"][0]}]
        body = json.dumps({"model": "m", "max_tokens": 2048, "messages": messages}, ensure_ascii=False).encode()
        connection.request("POST", "/v1/chat/completions", body, {"content-type": "application/json"})
        json.loads(connection.getresponse().read())


if __name__ == "__main__":
    exam = json.loads(Path(sys.argv[1]).read_bytes())
    for first in range(4):
        threading.Thread(target=ask, args=(exam, exam["cases"][first::4], urlsplit(sys.argv[2]).netloc)).start()
