"""A model on loopback that makes the calls it is given, one a request, in the API of whichever agent asks."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]
LAST_WORDS = "That is all."


@dataclass
class ScriptedModel:
    url: str = ""
    calls: list[Call] = field(default_factory=list)
    """What it has yet to call."""
    requests: list[Json] = field(default_factory=list)
    before_a_call: Callable[[], None] | None = None

    def has_read(self, text: str) -> bool:
        return any(text in json.dumps(request) for request in self.requests)

    def answer(self, path: str, request: Json) -> list[Json]:
        self.requests.append(request)
        # A request without tools is the agent's own errand, such as a title for the session.
        call = self.calls.pop(0) if self.calls and request.get("tools") else None
        if call and self.before_a_call:
            self.before_a_call()
        stream = _anthropic if "/messages" in path else _responses if "/responses" in path else _gemini
        return stream(call, f"call_{len(self.requests)}")


@contextmanager
def scripted_model() -> Iterator[ScriptedModel]:
    model = ScriptedModel()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            events = model.answer(self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()


def _anthropic(call: Call | None, call_id: str) -> list[Json]:
    usage = {"input_tokens": 1, "output_tokens": 1}
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": LAST_WORDS}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(call: Call | None, call_id: str) -> list[Json]:
    item: Json = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": LAST_WORDS}]}
    if call and call[0] == "apply_patch":
        item = {"type": "custom_tool_call", "call_id": call_id, "name": call[0], "input": call[1]["patch"]}
    elif call:
        item = {"type": "function_call", "call_id": call_id, "name": call[0], "arguments": json.dumps(call[1])}
    response = {"id": f"resp_{call_id}", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _gemini(call: Call | None, _call_id: str) -> list[Json]:
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": LAST_WORDS}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]
