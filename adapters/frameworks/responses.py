"""The Responses API, as its server."""

from collections.abc import Iterator
from dataclasses import replace

from ...domain.base import JsonObject, to_json
from ...domain.llm import prompts
from ...domain.llm.replies import as_object, as_objects, as_text
from .request import ClientMessage, ClientReply, ClientRequest, read_call, read_message, read_request, unsupported

_StreamEvent = tuple[str, JsonObject]


def read(body: JsonObject) -> ClientRequest:
    given, instructions = body.get("input"), as_text(body.get("instructions"))
    messages = [ClientMessage("system", instructions)] if instructions else []
    items: list[JsonObject] = [{"role": "user", "content": given}] if isinstance(given, str) else as_objects(given)
    # Reasoning can only be another server's, since none is given out here.
    for message in (_message(item) for item in items if item.get("type") != "reasoning"):
        if messages and message.role == (last := messages[-1]).role == "assistant":
            text = prompts.joined(last.text, message.text)
            messages[-1] = replace(last, text=text, calls=[*last.calls, *message.calls])
        else:
            messages.append(message)
    return read_request(
        body,
        messages,
        own=("input", "instructions", "text", "max_output_tokens"),
        format=as_object(body.get("text")).get("format"),
        cap=body.get("max_output_tokens"),
    )


def _message(item: JsonObject) -> ClientMessage:
    match item.get("type"):
        case None | "message":
            return read_message(item.get("role"), item.get("content"))
        case "function_call":
            return ClientMessage("assistant", "", calls=[read_call(item.get("call_id"), item)])
        case "function_call_output":
            return read_message("tool", item.get("output"), call_id=item.get("call_id"))
        case other:
            raise unsupported(f"input items of the type {other!r}", "send messages, function calls and their outputs")


def whole(reply: ClientReply) -> JsonObject:
    return {
        "id": f"resp_{reply.id}",
        "object": "response",
        "created_at": reply.created,
        "model": reply.model,
        "status": _status(reply),
        "incomplete_details": {"reason": "max_output_tokens"} if reply.truncated else None,
        "output": [*_output(reply)],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {
                "cached_tokens": reply.cached_tokens,
                "cache_write_tokens": reply.cache_write_tokens,
            },
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def _status(reply: ClientReply) -> str:
    return "incomplete" if reply.truncated else "completed"


def _text(text: str) -> JsonObject:
    return {"type": "output_text", "text": text, "annotations": []}


def _output(reply: ClientReply) -> Iterator[JsonObject]:
    if reply.text or not reply.calls:
        said: JsonObject = {"role": "assistant", "content": [_text(reply.text)]}
        yield {"type": "message", "id": f"msg_{reply.id}", "status": _status(reply), **said}
    for at, call in enumerate(reply.calls):
        made: JsonObject = {"call_id": call.id, "name": call.name, "arguments": call.arguments}
        yield {"type": "function_call", "id": f"fc_{reply.id}{at}", "status": "completed", **made}


def stream(reply: ClientReply, _: JsonObject) -> Iterator[str]:
    for number, (kind, fields) in enumerate(_events(reply)):
        event = {"type": f"response.{kind}", "sequence_number": number, **fields}
        yield f"event: response.{kind}\ndata: {to_json(event)}\n\n"


def _events(reply: ClientReply) -> Iterator[_StreamEvent]:
    response = whole(reply)
    begun: JsonObject = {**response, "status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(_output(reply)):
        is_text = item["type"] == "message"
        empty: JsonObject = {"content": []} if is_text else {"arguments": ""}
        yield "output_item.added", {"output_index": index, "item": {**item, **empty, "status": "in_progress"}}
        place: JsonObject = {"output_index": index, "item_id": item["id"]}
        if is_text:
            yield from _text_events(reply.text, {**place, "content_index": 0})
        else:
            yield "function_call_arguments.delta", {**place, "delta": item["arguments"]}
            yield "function_call_arguments.done", {**place, "name": item["name"], "arguments": item["arguments"]}
        yield "output_item.done", {"output_index": index, "item": item}
    yield _status(reply), {"response": response}


def _text_events(text: str, place: JsonObject) -> Iterator[_StreamEvent]:
    yield "content_part.added", {**place, "part": _text("")}
    yield "output_text.delta", {**place, "delta": text, "logprobs": []}
    yield "output_text.done", {**place, "text": text, "logprobs": []}
    yield "content_part.done", {**place, "part": _text(text)}
