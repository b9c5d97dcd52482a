"""The chat completions API, as its server."""

from collections.abc import Iterator

from ...domain.base import JsonObject, to_json
from ...domain.llm.messages import ToolCall
from ...domain.llm.replies import as_object, as_objects
from .request import ClientMessage, ClientReply, ClientRequest, read_call, read_message, read_request


def read(body: JsonObject) -> ClientRequest:
    return read_request(
        body,
        [*map(_message, as_objects(body.get("messages")))],
        own=("messages", "response_format", "max_tokens", "max_completion_tokens"),
        format=body.get("response_format"),
        cap=body.get("max_completion_tokens") or body.get("max_tokens"),
    )


def _message(message: JsonObject) -> ClientMessage:
    calls = [
        read_call(call.get("id"), as_object(call.get("function"))) for call in as_objects(message.get("tool_calls"))
    ]
    return read_message(message.get("role"), message.get("content"), calls, message.get("tool_call_id"))


def whole(reply: ClientReply) -> JsonObject:
    message = _said(reply)
    if reply.calls:
        message["tool_calls"] = [*map(_call, reply.calls)]
    choice: JsonObject = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
    return {**_head(reply, "chat.completion"), "choices": [choice], "usage": _usage(reply)}


def stream(reply: ClientReply, body: JsonObject) -> Iterator[str]:
    def chunk(**fields: object) -> str:
        return f"data: {to_json({**_head(reply, 'chat.completion.chunk'), **fields})}\n\n"

    deltas = [_said(reply), *({"tool_calls": [{"index": at, **_call(call)}]} for at, call in enumerate(reply.calls))]
    for delta in deltas:
        yield chunk(choices=[{"index": 0, "delta": delta, "finish_reason": None}])
    yield chunk(choices=[{"index": 0, "delta": JsonObject(), "finish_reason": _finish_reason(reply)}])
    if as_object(body.get("stream_options")).get("include_usage"):
        yield chunk(choices=[], usage=_usage(reply))
    yield "data: [DONE]\n\n"


def _head(reply: ClientReply, kind: str) -> JsonObject:
    return {"id": f"chatcmpl-{reply.id}", "object": kind, "created": reply.created, "model": reply.model}


def _said(reply: ClientReply) -> JsonObject:
    return {"role": "assistant", "content": None if reply.calls and not reply.text else reply.text}


def _call(call: ToolCall) -> JsonObject:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}


def _finish_reason(reply: ClientReply) -> str:
    if reply.truncated:
        return "length"
    return "tool_calls" if reply.calls else "stop"


def _usage(reply: ClientReply) -> JsonObject:
    return {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
