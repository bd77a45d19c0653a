"""A model that follows a script, behind OpenAI's two APIs and Anthropic's, streaming or not."""

import json
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    name: str
    arguments: Json
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(12)}")


Answer = list[str | Call]
Script = Callable[[Json], Answer]
"""From a request to the model's texts and calls."""


@contextmanager
def scripted_model(script: Script) -> Iterator[str]:
    """Serve on a free loopback port, and give the `[[proxy.upstreams]]` tables for it."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            render = {"completions": _chat, "responses": _response, "messages": _message}
            whole, events = render[self.path.split("?")[0].rsplit("/", 1)[1]](script(request))
            body = "".join(map(_event, events)) if request.get("stream") else json.dumps(whole)
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream" if request.get("stream") else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield "".join(f'[[proxy.upstreams]]\napi = "{api}"\nurl = "{url}"\n' for api in ("openai", "anthropic"))
        finally:
            server.shutdown()


def _event(data: Json) -> str:
    if not data:
        return "data: [DONE]\n\n"
    return (f"event: {data['type']}\n" if "type" in data else "") + f"data: {json.dumps(data)}\n\n"


def _halves(text: str) -> list[str]:
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def _chat(answer: Answer) -> tuple[Json, list[Json]]:
    text = "".join(part for part in answer if isinstance(part, str))
    calls: list[Json] = []
    deltas: list[Json] = [{"role": "assistant"}, *({"content": piece} for piece in _halves(text) if piece)]
    for index, call in enumerate(part for part in answer if isinstance(part, Call)):
        arguments = json.dumps(call.arguments)
        calls.append({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}})
        pieces: list[Json] = [calls[-1] | {"function": {"name": call.name, "arguments": ""}}]
        pieces += ({"function": {"arguments": piece}} for piece in _halves(arguments))
        deltas += ({"tool_calls": [{"index": index} | piece]} for piece in pieces)
    head: Json = {"id": "chatcmpl-1", "created": 1, "model": "scripted"}
    end: Json = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    message: Json = {"role": "assistant", "content": text or None} | ({"tool_calls": calls} if calls else {})
    choices = [*({"index": 0, "delta": delta, "finish_reason": None} for delta in deltas), end | {"delta": {}}]
    chunks = [head | {"object": "chat.completion.chunk", "choices": [choice]} for choice in choices]
    return head | {"object": "chat.completion", "choices": [end | {"message": message}]}, [*chunks, {}]


def _message(answer: Answer) -> tuple[Json, list[Json]]:
    blocks: list[Json] = []
    events: list[Json] = []
    for index, part in enumerate(answer):
        start: Json
        if isinstance(part, str):
            blocks.append({"type": "text", "text": part})
            start, deltas = {"text": ""}, [{"type": "text_delta", "text": piece} for piece in _halves(part)]
        else:
            blocks.append({"type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments})
            pieces = _halves(json.dumps(part.arguments))
            start, deltas = {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        events.append({"type": "content_block_start", "index": index, "content_block": blocks[-1] | start})
        events += ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": index})
    usage = {"input_tokens": 1, "output_tokens": 1}
    head: Json = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "usage": usage}
    end = {"stop_reason": "tool_use" if any(isinstance(part, Call) for part in answer) else "end_turn"}
    return head | end | {"content": blocks}, [
        {"type": "message_start", "message": head | {"content": []}},
        *events,
        {"type": "message_delta", "delta": end, "usage": usage},
        {"type": "message_stop"},
    ]


def _response(answer: Answer) -> tuple[Json, list[Json]]:
    items: list[Json] = []
    events: list[Json] = []
    for index, part in enumerate(answer):
        item: Json = {"id": f"item_{secrets.token_hex(12)}", "status": "completed"}
        start: Json
        steps: list[tuple[str, Json]]
        if isinstance(part, str):
            text: Json = {"type": "output_text", "text": part, "annotations": []}
            item |= {"type": "message", "role": "assistant", "content": [text]}
            start, steps = {"content": []}, [("content_part.added", {"part": text | {"text": ""}})]
            steps += (("output_text.delta", {"delta": piece, "logprobs": []}) for piece in _halves(part))
            steps += [("output_text.done", {"text": part, "logprobs": []}), ("content_part.done", {"part": text})]
        else:
            arguments = json.dumps(part.arguments)
            item |= {"type": "function_call", "call_id": part.id, "name": part.name, "arguments": arguments}
            start = {"arguments": ""}
            steps = [("function_call_arguments.delta", {"delta": piece}) for piece in _halves(arguments)]
            steps.append(("function_call_arguments.done", {"arguments": arguments}))
        items.append(item)
        steps = [("output_item.added", {"item": item | start}), *steps, ("output_item.done", {"item": item})]
        place = {"output_index": index, "item_id": item["id"], "content_index": 0}
        events += ({"type": f"response.{kind}"} | place | fields for kind, fields in steps)
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    response: Json = {"id": f"resp_{secrets.token_hex(12)}", "object": "response", "created_at": 1, "model": "scripted"}
    whole = response | {"status": "completed", "output": items}
    whole["usage"] = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2} | details
    events.insert(0, {"type": "response.created", "response": response | {"status": "in_progress", "output": []}})
    events.append({"type": "response.completed", "response": whole})
    return whole, [event | {"sequence_number": number} for number, event in enumerate(events)]
