#!/usr/bin/env python3
"""A scripted model on loopback, for scripts/real-agents.sh. It speaks the four APIs that its agents use.

It knows no answer itself. It gives the lamp's code word only once a request holds it, and until then it calls the
agent's own tools: first to load the skill, then to read the file that it names. So a right answer shows that the
skill went from viva's workspace through the agent to the model.

Usage: loopback_model.py PORT
"""

import json
import re
import sys
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Request:
    """What every API says, in one shape."""

    text: str
    question: str = ""
    # Each tool's name, with the names of its parameters.
    tools: dict[str, list[str]] = field(default_factory=dict)
    # The tools that were called since the question.
    called: list[str] = field(default_factory=list)

    def untried(self, *names: str) -> str | None:
        return next((name for name in names if name in self.tools and name not in self.called), None)

    def parameter(self, tool: str, *parts: str) -> str:
        return next(key for key in self.tools[tool] if any(part in key.lower() for part in parts))


@dataclass
class Reply:
    text: str
    tool: str | None = None
    arguments: Json = field(default_factory=dict)


def decide(request: Request) -> Reply:
    if "code word" not in request.question:
        berth = re.search(r"My berth is (\d+)", request.text)
        return Reply(f"Berth {berth[1]}." if berth else "Good day.")
    word = re.search(r"The code word is ([A-Z]+)", request.text)
    if not word:
        return look_it_up(request)
    if "word.txt" in request.question:
        if tool := request.untried("write", "write_file", "Write"):
            return Reply("", tool, {request.parameter(tool, "path"): "word.txt", "content": word[1]})
        if "exec_command" in request.tools and "> word.txt" not in request.text:
            return Reply("", "exec_command", {"cmd": f"echo {word[1]} > word.txt"})
    return Reply(f"It is {word[1]}.")


def look_it_up(request: Request) -> Reply:
    if tool := request.untried("skill", "activate_skill", "Skill"):
        return Reply("I will load the skill.", tool, {request.parameter(tool, "name", "skill"): "lighthouse"})
    folder = re.search(r"/[\w./-]+/skills/lighthouse", request.text)
    is_loaded = "references/lamp.md" in request.text
    if folder and is_loaded and (tool := request.untried("read", "read_file", "Read")):
        return Reply("", tool, {request.parameter(tool, "path"): f"{folder[0]}/references/lamp.md"})
    if folder and "exec_command" in request.tools and len(request.called) < 2:
        return Reply(
            "", "exec_command", {"cmd": f"cat {folder[0]}/{'references/lamp.md' if is_loaded else 'SKILL.md'}"}
        )
    return Reply("I do not know it.")


def from_chat(body: Json) -> Request:
    request = Request(json.dumps(body))
    for tool in body.get("tools", []):
        request.tools[tool["function"]["name"]] = list(tool["function"]["parameters"].get("properties", {}))
    for message in body["messages"]:
        if message["role"] == "user":
            request.question, request.called = json.dumps(message["content"]), []
        request.called += [call["function"]["name"] for call in message.get("tool_calls") or []]
    return request


def to_chat(reply: Reply, number: int, is_stream: bool) -> Json:
    message: Json = {"role": "assistant", "content": reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        message["tool_calls"] = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
    ending = "tool_calls" if reply.tool else "stop"
    return {
        "id": f"reply-{number}",
        "object": "chat.completion.chunk" if is_stream else "chat.completion",
        "created": 0,
        "model": "scripted",
        "choices": [{"index": 0, "delta" if is_stream else "message": message, "finish_reason": ending}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def from_gemini(body: Json) -> Request:
    request = Request(json.dumps(body))
    for tool in body.get("tools", []):
        for function in tool.get("functionDeclarations", []):
            request.tools[function["name"]] = list(function.get("parametersJsonSchema", {}).get("properties", {}))
    for content in body.get("contents", []):
        parts = content["parts"]
        if content["role"] == "user" and not any("functionResponse" in part for part in parts):
            request.question, request.called = parts[-1].get("text", ""), []
        request.called += [part["functionCall"]["name"] for part in parts if "functionCall" in part]
    return request


def to_gemini(reply: Reply) -> Json:
    parts: list[Json] = [{"text": reply.text}] if reply.text else []
    if reply.tool:
        parts.append({"functionCall": {"name": reply.tool, "args": reply.arguments}})
    return {
        "candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    }


def from_messages(body: Json) -> Request:
    request = Request(json.dumps(body))
    for tool in body.get("tools", []):
        request.tools[tool["name"]] = list(tool.get("input_schema", {}).get("properties", {}))
    for message in body["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        if message["role"] == "user" and all(block["type"] == "text" for block in blocks):
            request.question, request.called = blocks[-1]["text"], []
        request.called += [block["name"] for block in blocks if block["type"] == "tool_use"]
    return request


def to_messages(reply: Reply, number: int) -> list[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "usage": usage}
    blocks: list[tuple[Json, Json]] = []
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    if reply.tool:
        use = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": {}}
        blocks.append((use, {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}))
    events: list[Json] = [{"type": "message_start", "message": {**message, "content": []}}]
    for index, (block, delta) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ending = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
    return [*events, {"type": "message_delta", "delta": ending, "usage": usage}, {"type": "message_stop"}]


def from_responses(body: Json) -> Request:
    request = Request(json.dumps(body))
    for tool in body.get("tools", []):
        request.tools[tool.get("name", "")] = list(tool.get("parameters", {}).get("properties", {}))
    for item in body["input"]:
        if item.get("role") == "user":
            request.question, request.called = item["content"][-1]["text"], []
        if item.get("type") == "function_call":
            request.called.append(item["name"])
    return request


def to_responses(reply: Reply, number: int) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
    if reply.tool:
        arguments = json.dumps(reply.arguments)
        item = {"type": "function_call", "call_id": f"call_{number}", "name": reply.tool, "arguments": arguments}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}"}},
    ]


def stream(events: list[Json]) -> str:
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
    return "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))


def respond(path: str, body: Json) -> str:
    """A stream of events, unless a chat request asks for none."""
    if path.endswith("/chat/completions"):
        reply = to_chat(decide(from_chat(body)), len(body["messages"]), bool(body.get("stream")))
        return stream([reply]) + "data: [DONE]\n\n" if body.get("stream") else json.dumps(reply)
    if "/messages" in path:
        return stream(to_messages(decide(from_messages(body)), len(body["messages"])))
    if path.endswith("/responses"):
        return stream(to_responses(decide(from_responses(body)), len(body["input"])))
    return stream([to_gemini(decide(from_gemini(body)))])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        sent = respond(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json" if sent.startswith(b"{") else "text/event-stream")
        self.send_header("Content-Length", str(len(sent)))
        self.end_headers()
        self.wfile.write(sent)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
