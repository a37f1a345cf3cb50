"""Check that viva sends what the official `anthropic` and `openai` SDKs send.

Each scenario is played twice against a recording stand-in on loopback: by an SDK, and by viva. The SDK
validates the stand-in's replies strictly, and viva must pass the case on them. Any difference gives exit code 1.

Usage: sdk_conformance.py PATH_TO_VIVA
"""

import base64
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from unittest.mock import patch

import anthropic
import openai
from anthropic.types import MessageParam, TextBlockParam, ToolParam
from openai.types.chat import ChatCompletionContentPartParam, ChatCompletionFunctionToolParam
from openai.types.responses import FunctionToolParam, ResponseIncludable, ResponseInputContentParam

Json = dict[str, Any]

HEADERS = ("authorization", "x-api-key", "api-key", "x-team", "anthropic-version", "anthropic-beta", "content-type")
MODEL = "stand-in"
BUDGET = 2048
# Above 21,333 tokens, Anthropic's SDK refuses to ask without a stream.
STREAMING_BUDGET = 22_000

SYSTEM = 'You are "永嘉".\nAnswer briefly.'
QUESTION = "What is the weather in 温州?"
FOLLOW_UP = "And what should I wear?"
ANSWER_PIECES = ("Take a ", "coat: 下雨.")
ANSWER = "".join(ANSWER_PIECES)

TOOL = "weather"
TOOL_DESCRIPTION = "Today's weather in a city"
TOOL_SCHEMA: Json = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL_INPUT = {"city": "温州"}
TOOL_RESULT = "rain"

PLAIN_CASE: Json = {"q": QUESTION, "must_mention": [ANSWER]}
TOOL_CASE: Json = {
    "tools": [{"name": TOOL, "description": TOOL_DESCRIPTION, "parameters": TOOL_SCHEMA, "result": TOOL_RESULT}],
    "turns": [
        {"q": QUESTION, "must_call": [{"tool": TOOL, "params": TOOL_INPUT}]},
        {"q": FOLLOW_UP, "must_mention": [ANSWER]},
    ],
}
LOOP_CASE: Json = PLAIN_CASE | {"tools": TOOL_CASE["tools"], "max_steps": 2, "must_call": [TOOL]}

FILES = {"a.png": b"\x89PNG\r\n\x1a\n" + bytes(24), "b.pdf": b"%PDF-1.7\n" + bytes(24)}
PNG, PDF = (base64.b64encode(content).decode() for content in FILES.values())
PNG_URL, PDF_URL = f"data:image/png;base64,{PNG}", f"data:application/pdf;base64,{PDF}"
MEDIA_CASE: Json = PLAIN_CASE | {"files": list(FILES)}

OPTIONS = ("--effort", "high", "--temperature", "0.5", "--header", "X-Team: evals", "--extra-body", '{"top_k": 3}')
HEADER, EXTRA = {"X-Team": "evals"}, {"top_k": 3}
API_VERSION = "2025-04-01-preview"

BATCHES = "/v1/messages/batches"
BATCH_ID = "msgbatch_1"
CUSTOM_ID = "any-valid-id"


# The stand-in


def is_time_to_call(body: Json) -> bool:
    return "tools" in body and all(message["role"] != "assistant" for message in body["messages"])


def message(body: Json) -> Json:
    calls = is_time_to_call(body)
    # The thinking block must come back untouched in the next turn.
    call: list[Json] = [
        {"type": "thinking", "thinking": "I should look.", "signature": "c2lnbmVk"},
        {"type": "tool_use", "id": "toolu_1", "name": TOOL, "input": TOOL_INPUT, "caller": {"type": "direct"}},
    ]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": call if calls else [{"type": "text", "text": ANSWER}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "stop_sequence": None,
        "usage": {"input_tokens": 20, "output_tokens": 5},
    }


def message_stream(body: Json) -> str:
    events: list[Json] = [
        {"type": "message_start", "message": message(body) | {"content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        *(
            {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": piece}}
            for piece in ANSWER_PIECES
        ),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 5}},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def completion(body: Json) -> Json:
    reply: Json = {"role": "assistant", "content": ANSWER}
    if is_time_to_call(body):
        function = {"name": TOOL, "arguments": json.dumps(TOOL_INPUT)}
        # DeepSeek and Gemini each want a field of their own back in the next turn.
        signature = {"google": {"thought_signature": "c2lnbmVk"}}
        call = {"id": "call_1", "type": "function", "function": function, "extra_content": signature}
        reply |= {"content": None, "reasoning_content": "I should look.", "tool_calls": [call]}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": MODEL,
        "choices": [{"index": 0, "message": reply, "finish_reason": "tool_calls" if "tool_calls" in reply else "stop"}],
        "usage": {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25},
    }


def completion_stream(body: Json) -> str:
    last = completion(body) | {"object": "chat.completion.chunk", "choices": []}
    choices: list[Json] = [
        {"index": 0, "delta": {"role": "assistant"}, "finish_reason": None},
        *({"index": 0, "delta": {"content": piece}, "finish_reason": None} for piece in ANSWER_PIECES),
        {"index": 0, "delta": {}, "finish_reason": "stop"},
    ]
    chunks = [*(last | {"choices": [choice], "usage": None} for choice in choices), last]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def response(body: Json) -> Json:
    text = {"type": "output_text", "text": ANSWER, "annotations": []}
    output: list[Json] = [
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    ]
    if "tools" in body and all("role" in item for item in body["input"]):
        call = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": TOOL, "status": "completed"}
        output = [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2lnbmVk"},
            call | {"arguments": json.dumps(TOOL_INPUT)},
        ]
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": MODEL,
        "status": "completed",
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
    }


def response_stream(body: Json) -> str:
    whole = response(body)
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0, "logprobs": []}
    events: list[Json] = [
        {"type": "response.created", "response": whole | {"status": "in_progress", "output": []}},
        *({"type": "response.output_text.delta", "delta": piece} | place for piece in ANSWER_PIECES),
        {"type": "response.output_item.done", "output_index": 0, "item": whole["output"][0]},
        {"type": "response.completed", "response": whole},
    ]
    numbered = (event | {"sequence_number": number} for number, event in enumerate(events))
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in numbered)


class StandIn(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests: list[Json] = []
        self.batched: list[Json] = []
        self.polls = 0

    def batch(self) -> Json:
        # The first poll finds it unfinished, so that a client has to ask again.
        has_ended = self.polls > 1
        counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
        return {
            "id": BATCH_ID,
            "type": "message_batch",
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts | {"succeeded" if has_ended else "processing": len(self.batched)},
            "created_at": "2026-01-01T00:00:00Z",
            "expires_at": "2026-01-02T00:00:00Z",
            "results_url": f"{self.url}{BATCHES}/{BATCH_ID}/results" if has_ended else None,
        }

    def reply(self, method: str, path: str, body: Json) -> tuple[str, str] | None:
        """Return the content type and the text, or None for a route that no provider has."""
        if method == "POST" and path == "/v1/messages":
            if body.get("stream"):
                return "text/event-stream", message_stream(body)
            return "application/json", json.dumps(message(body))
        if method == "POST" and path.endswith("/chat/completions"):
            if body.get("stream"):
                return "text/event-stream", completion_stream(body)
            return "application/json", json.dumps(completion(body))
        if method == "POST" and path.endswith("/responses"):
            if body.get("stream"):
                return "text/event-stream", response_stream(body)
            return "application/json", json.dumps(response(body))
        if method == "POST" and path == BATCHES:
            self.batched = body["requests"]
            return "application/json", json.dumps(self.batch())
        if method == "GET" and path == f"{BATCHES}/{BATCH_ID}":
            self.polls += 1
            return "application/json", json.dumps(self.batch())
        if method == "GET" and path == f"{BATCHES}/{BATCH_ID}/results":
            results = (
                {"custom_id": entry["custom_id"], "result": {"type": "succeeded", "message": message(entry["params"])}}
                for entry in self.batched
            )
            return "application/x-jsonl", "".join(json.dumps(result) + "\n" for result in results)
        return None


def without_custom_id(fields: Json) -> Json:
    """A client chooses its own ids, so any that the API allows count as equal."""
    is_valid = re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", fields.get("custom_id", ""))
    return fields | {"custom_id": CUSTOM_ID} if is_valid else fields


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        text = self.rfile.read(int(self.headers.get("content-length", 0))) or b"null"
        self.server.requests.append(
            {
                "method": self.command,
                "path": self.path,
                "headers": {name: ", ".join(values) for name in HEADERS if (values := self.headers.get_all(name))},
                "body": json.loads(text, object_hook=without_custom_id),
            }
        )
        reply = self.server.reply(self.command, self.path.partition("?")[0], json.loads(text) or {})
        if reply is None:
            self.send_error(404)
            return
        content_type, content = reply[0], reply[1].encode()
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def stand_in() -> Iterator[StandIn]:
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


# The SDKs. Each function takes a base URL, and returns the last answer as the SDK read it.

CACHED_SYSTEM: list[TextBlockParam] = [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}]
FIRST_TURN: list[MessageParam] = [{"role": "user", "content": QUESTION}]
CHAT_FIRST_TURN: list[Any] = [{"role": "system", "content": SYSTEM}, *FIRST_TURN]


def anthropic_client(url: str) -> anthropic.Anthropic:
    return anthropic.Anthropic(base_url=url, max_retries=0, _strict_response_validation=True)


def text_of(reply: anthropic.types.Message) -> str:
    return "".join(block.text for block in reply.content if block.type == "text")


def anthropic_plain(url: str) -> str:
    with anthropic_client(url) as client:
        return text_of(
            client.messages.create(model=MODEL, max_tokens=BUDGET, system=CACHED_SYSTEM, messages=FIRST_TURN)
        )


def anthropic_stream(url: str) -> str:
    with (
        anthropic_client(url) as client,
        client.messages.stream(
            model=MODEL, max_tokens=STREAMING_BUDGET, system=CACHED_SYSTEM, messages=FIRST_TURN
        ) as stream,
    ):
        return text_of(stream.get_final_message())


def anthropic_options(url: str) -> str:
    content: list[Any] = [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PNG}},
        {
            "type": "document",
            "source": {"type": "base64", "media_type": "application/pdf", "data": PDF},
            "title": "b.pdf",
        },
        {"type": "text", "text": QUESTION},
    ]
    with anthropic_client(url) as client:
        reply = client.messages.create(
            model=MODEL,
            max_tokens=BUDGET,
            system=CACHED_SYSTEM,
            messages=[{"role": "user", "content": content}],
            output_config={"effort": "high"},
            extra_headers=HEADER,
            # This SDK no longer has a parameter for the temperature.
            extra_body=EXTRA | {"temperature": 0.5},
        )
        return text_of(reply)


def anthropic_tools(url: str, *, loops: bool = False) -> str:
    tools: list[ToolParam] = [{"name": TOOL, "description": TOOL_DESCRIPTION, "input_schema": TOOL_SCHEMA}]
    with anthropic_client(url) as client:

        def ask(messages: list[MessageParam]) -> anthropic.types.Message:
            return client.messages.create(
                model=MODEL, max_tokens=BUDGET, system=CACHED_SYSTEM, messages=messages, tools=tools
            )

        first = ask(FIRST_TURN)
        (call,) = (block for block in first.content if block.type == "tool_use")
        later: list[MessageParam] = [
            {"role": "assistant", "content": first.content},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call.id, "content": TOOL_RESULT}]},
            {"role": "user", "content": FOLLOW_UP},
        ]
        return text_of(ask(FIRST_TURN + (later[:2] if loops else later)))


def anthropic_batch(url: str) -> str:
    with anthropic_client(url) as client:
        batch = client.messages.batches.create(
            requests=[
                {
                    "custom_id": CUSTOM_ID,
                    "params": {"model": MODEL, "max_tokens": BUDGET, "system": CACHED_SYSTEM, "messages": FIRST_TURN},
                }
            ]
        )
        client.messages.batches.retrieve(batch.id)
        # `results` makes the second poll itself, to learn the URL.
        (entry,) = client.messages.batches.results(batch.id)
        return text_of(entry.result.message) if entry.result.type == "succeeded" else entry.result.type


def openai_client(url: str) -> openai.OpenAI:
    if any(name.startswith("AZURE_") for name in os.environ):
        return openai.AzureOpenAI(
            azure_endpoint=url, api_version=API_VERSION, max_retries=0, _strict_response_validation=True
        )
    # DeepSeek and Gemini have their users hand the key to this SDK.
    key = os.environ.get("DEEPSEEK_API_KEY") or os.environ.get("GEMINI_API_KEY")
    return openai.OpenAI(base_url=url, api_key=key, max_retries=0, _strict_response_validation=True)


def chat_plain(url: str) -> str:
    with openai_client(url) as client:
        reply = client.chat.completions.create(model=MODEL, max_tokens=BUDGET, messages=CHAT_FIRST_TURN)
        return reply.choices[0].message.content or ""


def chat_stream(url: str) -> str:
    with openai_client(url) as client:
        chunks = client.chat.completions.create(
            model=MODEL,
            max_tokens=STREAMING_BUDGET,
            messages=CHAT_FIRST_TURN,
            stream=True,
            stream_options={"include_usage": True},
        )
        return "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)


def chat_options(url: str) -> str:
    content: list[ChatCompletionContentPartParam] = [
        {"type": "image_url", "image_url": {"url": PNG_URL}},
        {"type": "file", "file": {"filename": "b.pdf", "file_data": PDF_URL}},
        {"type": "text", "text": QUESTION},
    ]
    with openai_client(url) as client:
        reply = client.chat.completions.create(
            model=MODEL,
            max_tokens=BUDGET,
            messages=[CHAT_FIRST_TURN[0], {"role": "user", "content": content}],
            reasoning_effort="high",
            temperature=0.5,
            seed=7,
            extra_headers=HEADER,
            extra_body=EXTRA,
        )
        return reply.choices[0].message.content or ""


def chat_tools(url: str, *, loops: bool = False) -> str:
    tools: list[ChatCompletionFunctionToolParam] = [
        {"type": "function", "function": {"name": TOOL, "description": TOOL_DESCRIPTION, "parameters": TOOL_SCHEMA}}
    ]
    with openai_client(url) as client:

        def ask(messages: list[Any]) -> openai.types.chat.ChatCompletionMessage:
            reply = client.chat.completions.create(model=MODEL, max_tokens=BUDGET, messages=messages, tools=tools)
            return reply.choices[0].message

        first = ask(CHAT_FIRST_TURN)
        (call,) = first.tool_calls or []
        result = {"role": "tool", "tool_call_id": call.id, "content": TOOL_RESULT}
        if loops:
            return ask([*CHAT_FIRST_TURN, first, result]).content or ""
        # Mistral allows no user message straight after a result.
        bridge = {"role": "assistant", "content": "Noted.", "reasoning_content": ""}
        return ask([*CHAT_FIRST_TURN, first, result, bridge, {"role": "user", "content": FOLLOW_UP}]).content or ""


ENCRYPTED: list[ResponseIncludable] = ["reasoning.encrypted_content"]
STATELESS: Json = {"model": MODEL, "max_output_tokens": BUDGET, "store": False, "include": ENCRYPTED}


def responses_plain(url: str) -> str:
    with openai_client(url) as client:
        return str(client.responses.create(input=CHAT_FIRST_TURN, **STATELESS).output_text)


def responses_stream(url: str) -> str:
    with openai_client(url) as client:
        events = client.responses.create(
            model=MODEL,
            max_output_tokens=STREAMING_BUDGET,
            store=False,
            include=ENCRYPTED,
            input=CHAT_FIRST_TURN,
            stream=True,
        )
        return "".join(event.delta for event in events if event.type == "response.output_text.delta")


def responses_options(url: str) -> str:
    content: list[ResponseInputContentParam] = [
        {"type": "input_image", "image_url": PNG_URL, "detail": "auto"},
        {"type": "input_file", "filename": "b.pdf", "file_data": PDF_URL},
        {"type": "input_text", "text": QUESTION},
    ]
    with openai_client(url) as client:
        reply = client.responses.create(
            input=[CHAT_FIRST_TURN[0], {"role": "user", "content": content}],
            reasoning={"effort": "high"},
            temperature=0.5,
            extra_headers=HEADER,
            extra_body=EXTRA,
            **STATELESS,
        )
        return str(reply.output_text)


def responses_tools(url: str, *, loops: bool = False) -> str:
    tools: list[FunctionToolParam] = [
        {"type": "function", "name": TOOL, "description": TOOL_DESCRIPTION, "parameters": TOOL_SCHEMA, "strict": False}
    ]
    with openai_client(url) as client:
        first = client.responses.create(input=CHAT_FIRST_TURN, tools=tools, **STATELESS)
        (call,) = (item for item in first.output if item.type == "function_call")
        result = {"type": "function_call_output", "call_id": call.call_id, "output": TOOL_RESULT}
        follow_up = [] if loops else [{"role": "user", "content": FOLLOW_UP}]
        later: list[Any] = [*CHAT_FIRST_TURN, *first.output, result, *follow_up]
        return str(client.responses.create(input=later, tools=tools, **STATELESS).output_text)


# The comparison


@dataclass(frozen=True)
class Scenario:
    provider: str
    name: str
    sdk: Callable[[str], str]
    case: Json
    key_variables: tuple[str, ...]
    base_path: str = ""
    options: tuple[str, ...] = ()


def scenarios() -> Iterator[Scenario]:
    streaming = ("--max-output-tokens", str(STREAMING_BUDGET))
    key, token = ("ANTHROPIC_API_KEY",), ("ANTHROPIC_AUTH_TOKEN",)
    yield Scenario("anthropic", "plain", anthropic_plain, PLAIN_CASE, key)
    yield Scenario("anthropic", "token", anthropic_plain, PLAIN_CASE, token)
    yield Scenario("anthropic", "key and token", anthropic_plain, PLAIN_CASE, key + token)
    yield Scenario("anthropic", "stream", anthropic_stream, PLAIN_CASE, key, options=streaming)
    yield Scenario("anthropic", "tools", anthropic_tools, TOOL_CASE, key)
    yield Scenario("anthropic", "batch", anthropic_batch, PLAIN_CASE, key, options=("--batch",))
    yield Scenario("anthropic", "loop", partial(anthropic_tools, loops=True), LOOP_CASE, key)
    yield Scenario("anthropic", "options and files", anthropic_options, MEDIA_CASE, key, options=OPTIONS)
    for provider, path in (("openai", "/v1"), ("deepseek", ""), ("gemini", "/v1beta/openai/")):
        key = (f"{provider.upper()}_API_KEY",)
        yield Scenario(provider, "plain", chat_plain, PLAIN_CASE, key, path)
        yield Scenario(provider, "stream", chat_stream, PLAIN_CASE, key, path, streaming)
        yield Scenario(provider, "tools", chat_tools, TOOL_CASE, key, path)
        yield Scenario(provider, "loop", partial(chat_tools, loops=True), LOOP_CASE, key, path)
    key = ("OPENAI_API_KEY",)
    yield Scenario("openai", "options and files", chat_options, MEDIA_CASE, key, "/v1", (*OPTIONS, "--seed", "7"))
    yield Scenario("openai-responses", "plain", responses_plain, PLAIN_CASE, key, "/v1")
    yield Scenario("openai-responses", "stream", responses_stream, PLAIN_CASE, key, "/v1", streaming)
    yield Scenario("openai-responses", "tools", responses_tools, TOOL_CASE, key, "/v1")
    yield Scenario("openai-responses", "loop", partial(responses_tools, loops=True), LOOP_CASE, key, "/v1")
    yield Scenario("openai-responses", "options and files", responses_options, MEDIA_CASE, key, "/v1", OPTIONS)
    key, token, dated = ("AZURE_OPENAI_API_KEY",), ("AZURE_OPENAI_AD_TOKEN",), ("--api-version", API_VERSION)
    yield Scenario("azure", "key", chat_plain, PLAIN_CASE, key, options=dated)
    yield Scenario("azure", "key and token", chat_plain, PLAIN_CASE, key + token, options=dated)
    yield Scenario("azure-responses", "key", responses_plain, PLAIN_CASE, key, options=dated)


def run_viva(viva: Path, scenario: Scenario, url: str, folder: Path) -> subprocess.CompletedProcess[str]:
    (folder / "cases.jsonl").write_text(json.dumps(scenario.case) + "\n", encoding="utf-8")
    (folder / "system.md").write_text(SYSTEM, encoding="utf-8")
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    command = [str(viva), "run", "cases.jsonl", "--system", "system.md", "--min-pass", "100", "--max-retries", "0"]
    command += ["--provider", scenario.provider, "--model", MODEL, "--base-url", url, *scenario.options]
    return subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", timeout=60, check=False
    )


def leaves(value: object, place: str = "") -> dict[str, str]:
    """Flatten to JSON text by place, in which 1 and true differ as they do not in Python."""
    if isinstance(value, dict | list) and value:
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {at: leaf for key, item in items for at, leaf in leaves(item, f"{place}/{key}").items()}
    return {place: json.dumps(value, ensure_ascii=False)}


def differences(sdk_request: Json, viva_request: Json) -> list[str]:
    theirs, ours = leaves(sdk_request), leaves(viva_request)
    return [
        f"{place[1:]}: SDK {theirs.get(place, 'absent')}, viva {ours.get(place, 'absent')}"
        for place in theirs | ours
        if theirs.get(place) != ours.get(place)
    ]


def compare(viva: Path, scenario: Scenario) -> Iterator[tuple[str, list[str]]]:
    """Yield each comparison's name and faults."""
    keys = {variable: f"fake-{variable.lower()}" for variable in scenario.key_variables}
    # An empty environment and home keep real keys, proxies and settings away from both clients.
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, keys | {"HOME": folder}, clear=True):
        with stand_in() as by_sdk:
            answer = scenario.sdk(by_sdk.url + scenario.base_path)
        with stand_in() as by_viva:
            run = run_viva(viva, scenario, by_viva.url + scenario.base_path, Path(folder))

    yield "the SDK reads the replies", [] if answer == ANSWER else [f"it read {answer!r}"]
    yield "viva reads the replies", [f"exit code {run.returncode}: {run.stdout}{run.stderr}"] if run.returncode else []
    if len(by_sdk.requests) != len(by_viva.requests):
        yield "number of requests", [f"SDK {len(by_sdk.requests)}, viva {len(by_viva.requests)}"]
    for theirs, ours in zip(by_sdk.requests, by_viva.requests, strict=False):
        yield f"{theirs['method']} {theirs['path']}", differences(theirs, ours)


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    viva = Path(sys.argv[1]).resolve()
    print(f"anthropic {anthropic.__version__}, openai {openai.__version__}")
    failed = total = 0
    for scenario in scenarios():
        for name, faults in compare(viva, scenario):
            line = f"{scenario.provider}, {scenario.name}: {name}"
            print(f"FAIL {line}: {'; '.join(faults)}" if faults else f"ok   {line}")
            failed, total = failed + bool(faults), total + 1
    print(f"{total - failed} of {total} comparisons agree")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
