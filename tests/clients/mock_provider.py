"""Anthropic Messages, OpenAI Chat and Responses, and Gemini on loopback.

A request that offers tools is answered with `Mock.tool` until it carries a tool's result.
"""

import itertools
import json
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "The turn is over."
# Every answer's tokens. The cached ones are part of the input.
INPUT, CACHED, OUTPUT = 25, 7, 12
IDS = itertools.count(1)
TOOL_RESULTS = (
    '"type": "tool_result"',
    '"role": "tool"',
    '_call_output"',
    '"functionResponse"',
)


def anthropic(body, tool, text):
    n = next(IDS)
    usage = {
        "input_tokens": INPUT - CACHED,
        "output_tokens": OUTPUT,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": CACHED,
        "service_tier": "standard",
    }
    if tool:
        block = {
            "type": "tool_use",
            "id": f"toolu_mock{n}",
            "name": tool[0],
            "input": tool[1],
        }
        empty, delta = (
            {**block, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(tool[1])},
        )
    else:
        block = {"type": "text", "text": text}
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": text}
    stop = {"stop_reason": "tool_use" if tool else "end_turn", "stop_sequence": None}
    msg = {
        "id": f"msg_mock{n}",
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "content": [block],
        "usage": usage,
        **stop,
    }
    start = {
        **msg,
        "content": [],
        "stop_reason": None,
        "usage": {**usage, "output_tokens": 1},
    }
    return msg, [
        {"type": "message_start", "message": start},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT}},
        {"type": "message_stop"},
    ]


def chat(body, tool, text):
    n = next(IDS)
    head = {
        "id": f"chatcmpl-mock{n}",
        "created": 1,
        "model": body.get("model"),
        "service_tier": "default",
    }
    usage = {
        "prompt_tokens": INPUT,
        "prompt_tokens_details": {"cached_tokens": CACHED},
        "completion_tokens": OUTPUT,
        "total_tokens": INPUT + OUTPUT,
    }
    msg = delta = {"role": "assistant", "content": text}
    if tool:
        call = {
            "id": f"call_mock{n}",
            "type": "function",
            "function": {"name": tool[0], "arguments": json.dumps(tool[1])},
        }
        msg = {"role": "assistant", "content": None, "tool_calls": [call]}
        delta = {**msg, "tool_calls": [{**call, "index": 0}]}
    msg = {
        **msg,
        "refusal": None,
        "annotations": [],
    }  # as the real API answers; clients echo these back
    stop = "tool_calls" if tool else "stop"
    chunk = {**head, "object": "chat.completion.chunk"}
    events = [
        {**chunk, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": stop}]},
    ]
    if (body.get("stream_options") or {}).get("include_usage"):
        events.append({**chunk, "choices": [], "usage": usage})
    return {
        **head,
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": msg, "finish_reason": stop}],
    }, events + ["[DONE]"]


def responses(body, tool, text):
    n = next(IDS)
    if tool and isinstance(tool[1], str):  # freeform tool, such as Codex's exec
        item = {
            "type": "custom_tool_call",
            "id": f"ctc_mock{n}",
            "call_id": f"call_mock{n}",
            "name": tool[0],
            "input": tool[1],
        }
    elif tool:
        item = {
            "type": "function_call",
            "id": f"fc_mock{n}",
            "call_id": f"call_mock{n}",
            "name": tool[0],
            "arguments": json.dumps(tool[1]),
        }
    else:
        part = {"type": "output_text", "text": text, "annotations": []}
        item = {
            "type": "message",
            "id": f"msg_mock{n}",
            "role": "assistant",
            "content": [part],
        }
    item["status"] = "completed"
    resp = {
        "id": f"resp_mock{n}",
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "model": body.get("model"),
        "output": [item],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "service_tier": "default",
        "usage": {
            "input_tokens": INPUT,
            "input_tokens_details": {"cached_tokens": CACHED, "cache_write_tokens": 0},
            "output_tokens": OUTPUT,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT + OUTPUT,
        },
    }
    events = [
        {
            "type": "response.created",
            "response": {**resp, "status": "in_progress", "output": [], "usage": None},
        },
        {
            "type": "response.output_item.added",
            "output_index": 0,
            "item": item if tool else {**item, "content": []},
        },
    ]
    if not tool:
        at = {"item_id": item["id"], "output_index": 0, "content_index": 0}
        events += [
            {"type": "response.content_part.added", **at, "part": {**part, "text": ""}},
            {"type": "response.output_text.delta", **at, "delta": text, "logprobs": []},
            {"type": "response.output_text.done", **at, "text": text, "logprobs": []},
            {"type": "response.content_part.done", **at, "part": part},
        ]
    events += [
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": resp},
    ]
    return resp, [{**e, "sequence_number": i} for i, e in enumerate(events)]


def gemini(body, tool, text):
    part = (
        {"functionCall": {"name": tool[0], "args": tool[1]}} if tool else {"text": text}
    )
    resp = {
        "candidates": [
            {
                "content": {"role": "model", "parts": [part]},
                "finishReason": "STOP",
                "index": 0,
            }
        ],
        "usageMetadata": {
            "promptTokenCount": INPUT,
            "cachedContentTokenCount": CACHED,
            "candidatesTokenCount": OUTPUT,
            "totalTokenCount": INPUT + OUTPUT,
        },
        "responseId": f"mock{next(IDS)}",
    }
    return resp, [resp]


def instance(schema):
    """The simplest value that fits a JSON schema, for structured output."""
    if "enum" in schema:
        return schema["enum"][0]
    kind = str(schema.get("type", "object")).lower()
    if kind == "object":
        return {k: instance(v) for k, v in schema.get("properties", {}).items()}
    return {
        "string": "ok",
        "integer": 1,
        "number": 1,
        "boolean": False,
        "array": [],
    }.get(kind)


def answer_text(body):
    for path in (
        "output_config.format.schema",
        "output_format.schema",
        "response_format.json_schema.schema",
        "text.format.schema",
        "generationConfig.responseJsonSchema",
        "generationConfig.responseSchema",
    ):
        node = body
        for key in path.split("."):
            node = node.get(key) if isinstance(node, dict) else None
        if node:
            return json.dumps(instance(node))
    return ANSWER


def frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


ROUTES = {
    "/messages": anthropic,
    "/chat/completions": chat,
    "/responses": responses,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
}


@dataclass
class Call:
    """A request that a provider would bill."""

    model: str
    headers: dict[str, str]
    has_tool_result: bool
    body: str


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def send(self, text, kind):
        data = text.encode()
        self.send_response(200)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path, flat = self.path.split("?")[0], json.dumps(body)
        build = next((f for end, f in ROUTES.items() if path.endswith(end)), None)
        if not build:
            return self.send_error(404)
        call = Call(
            model=body.get("model") or path.split("/")[-1].split(":")[0],
            headers={name.lower(): value for name, value in self.headers.items()},
            has_tool_result=any(mark in flat for mark in TOOL_RESULTS),
            body=flat,
        )
        self.server.calls.append(call)
        wants_tool = '"tools": [{' in flat and not call.has_tool_result
        whole, events = build(
            body, self.server.tool if wants_tool else None, answer_text(body)
        )
        if body.get("stream") or "streamGenerate" in path:
            return self.send("".join(map(frame, events)), "text/event-stream")
        return self.send(json.dumps(whole), "application/json")


class Mock(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.tool = None
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)
