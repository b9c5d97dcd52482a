"""A request through `ctx.openai()` and its reply, whichever of OpenAI's two APIs carried them."""

import base64
import binascii
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from pydantic import JsonValue

from ...authoring.media import Media
from ...domain.base import JsonObject, digest, fingerprint
from ...domain.errors import InvalidInput
from ...domain.llm.messages import Role, ToolCall
from ...domain.llm.replies import arguments_or_empty, as_count, as_object, as_objects, as_text
from ...domain.llm.tool_definitions import wire_names
from ...domain.numbers import to_exact_json
from ...domain.schemas import check_schema
from ...domain.text import clip

_SAMPLING = ("temperature", "top_p", "seed", "frequency_penalty", "presence_penalty")
_READ = {"model", "stream", "stream_options", "tools", "tool_choice", "parallel_tool_calls", "stop", *_SAMPLING}
# These tune the model that the framework has in mind, or the caller's account. The model's profile decides them.
_IGNORED = {
    *("reasoning", "reasoning_effort", "verbosity", "include", "truncation", "service_tier", "prediction"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
    *("store", "metadata", "user", "safety_identifier"),
}
_DEFAULTS: JsonObject = {"n": 1, "modalities": ["text"]}
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
}


@dataclass(frozen=True)
class ClientMessage:
    role: Role
    text: str
    files: Sequence[Media] = ()
    calls: Sequence[ToolCall] = ()
    """With the ids that the framework knows them by."""
    call_id: str = ""
    """For a tool's result: the call that it answers."""


@dataclass(frozen=True, kw_only=True)
class ClientRequest:
    messages: Sequence[ClientMessage]
    model: str = ""
    tools: Sequence[JsonObject] = ()
    """The `name`, `description` and `parameters` of each."""
    schema: JsonObject | None = None
    options: JsonObject = field(default_factory=JsonObject)
    """Spelt as for chat completions."""
    max_output_tokens: int | None = None
    streams: bool = False

    def identity(self) -> str:
        """A hash of what it asks. Ids, the order of tools and that of one turn's results may change on a restart."""
        calls: dict[str, list[str]] = {}
        said: list[str] = []
        for role, run in groupby(self.messages, key=lambda message: message.role):
            hashes: list[str] = []
            for message in run:
                calls |= {call.id: [call.name, call.arguments] for call in message.calls}
                made = [[call.name, call.arguments] for call in message.calls]
                files = [[file.name, digest(file.content)] for file in message.files]
                hashes.append(fingerprint([role, message.text, files, made, calls.get(message.call_id)]))
            said += sorted(hashes) if role == "tool" else hashes
        tools = sorted(map(fingerprint, self.tools))
        return fingerprint([self.model, said, tools, self.schema, self.options, self.max_output_tokens])


@dataclass(frozen=True, kw_only=True)
class ClientReply:
    """Every field comes from the call's record, so it is the same after a restart."""

    id: str
    model: str
    created: int
    text: str
    calls: Sequence[ToolCall]
    truncated: bool
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cache_write_tokens: int


def unsupported(what: str, remedy: str = "leave it out") -> InvalidInput:
    return InvalidInput(f"ctx.openai() does not support {clip(what, 200)}: {remedy}")


def read_request(
    body: JsonObject, messages: Sequence[ClientMessage], *, own: Collection[str], format: JsonValue, cap: JsonValue
) -> ClientRequest:
    """`own` names the fields that only this API has, from which the other arguments were read."""
    for name, value in body.items():
        if name not in {*_READ, *_IGNORED, *own} and value not in (None, False, [], _DEFAULTS.get(name)):
            is_state = name in ("previous_response_id", "conversation")
            raise unsupported(f"`{name}`", "send the whole conversation each time" if is_state else "leave it out")
    _check_conversation(messages)
    options = {name: body[name] for name in _SAMPLING if body.get(name) is not None}
    if stop := body.get("stop"):
        options["stop"] = stop if isinstance(stop, list) else [stop]
    tools, choice = _chosen([*map(_function, as_objects(body.get("tools")))], body.get("tool_choice"))
    if tools and choice != "auto":
        options["tool_choice"] = choice
    if tools and choice != "none" and body.get("parallel_tool_calls") is False:
        options["parallel_tool_calls"] = False
    return ClientRequest(
        messages=messages,
        model=as_text(body.get("model")),
        tools=tools,
        schema=_schema(as_object(format)),
        options=options,
        max_output_tokens=as_count(cap) or None,
        streams=bool(body.get("stream")),
    )


def _check_conversation(messages: Sequence[ClientMessage]) -> None:
    if not messages:
        raise InvalidInput("the request has no messages: send at least one")
    made: set[str] = set()
    for message in messages:
        made.update(call.id for call in message.calls)
        if message.role == "tool" and message.call_id not in made:
            raise InvalidInput(f"a result answers the call {clip(message.call_id, 80)!r}: send that call before it")


def _nested(item: JsonObject) -> JsonObject:
    """Chat completions have an item's fields under the name of its type, and Responses have them beside it."""
    return as_object(item.get(as_text(item.get("type")))) or item


def _function(tool: JsonObject) -> JsonObject:
    if tool.get("type") != "function":
        raise unsupported(f"tools of the type {tool.get('type')!r}", "give the agent function tools")
    function = _nested(tool)
    name = as_text(function.get("name"))
    if wire_names([name])[name] != name:
        raise InvalidInput(f"{clip(name, 80)!r} is no valid name for a tool: use 1 to 64 letters, digits, '_' or '-'")
    parameters = as_object(function.get("parameters"))
    return {"name": name, "description": as_text(function.get("description")), "parameters": parameters}


def _chosen(tools: list[JsonObject], choice: JsonValue) -> tuple[list[JsonObject], str]:
    """The tools to offer, and the mode. Not every server can be told which tool to call, so it gets only those."""
    if choice in (None, "auto", "none", "required"):
        return tools, as_text(choice) or "auto"
    given = as_object(choice)
    match given.get("type"):
        case "function":
            allowed, mode = [given], "required"
        case "allowed_tools":
            allowed, mode = as_objects(_nested(given).get("tools")), as_text(_nested(given).get("mode")) or "auto"
        case _:
            raise unsupported(f"the tool_choice {choice!r}")
    names = [_nested(each).get("name") for each in allowed]
    if missing := [name for name in names if not any(tool["name"] == name for tool in tools)]:
        raise InvalidInput(f"tool_choice names {clip(repr(missing[0]), 80)}: add that to the request's tools")
    return [tool for tool in tools if tool["name"] in names], mode


def _schema(format: JsonObject) -> JsonObject | None:
    match format.get("type"):
        case None | "text":
            return None
        case "json_object":
            return {"type": "object"}
        case "json_schema":
            check_schema(schema := as_object(_nested(format).get("schema")) or {"type": "object"})
            return schema
        case other:
            raise unsupported(f"the response format {other!r}")


def read_call(id: JsonValue, function: JsonObject) -> ToolCall:
    name = as_text(function.get("name")) or "unnamed"
    arguments = to_exact_json(arguments_or_empty(as_text(function.get("arguments"))))
    return ToolCall(id=as_text(id), name=wire_names([name])[name], arguments=arguments)


def read_message(
    role: JsonValue, content: JsonValue, calls: Sequence[ToolCall] = (), call_id: JsonValue = None
) -> ClientMessage:
    if as_text(role) not in _ROLES:
        raise unsupported(f"messages of the role {role!r}")
    texts, files = [as_text(content)], list[Media]()
    for part in as_objects(content):
        match part.get("type"):
            case "text" | "input_text" | "output_text" | "refusal":
                texts.append(as_text(part.get("text") or part.get("refusal")))
            case "image_url" | "input_image" if role in ("user", "tool"):
                url = part.get("image_url")
                files.append(Media(_decoded(as_object(url).get("url") or url)))
            case "file" | "input_file" if role in ("user", "tool"):
                files.append(Media(_decoded(_nested(part).get("file_data")), as_text(_nested(part).get("filename"))))
            case other:
                raise unsupported(f"content of the type {other!r} in a message of the role {role!r}")
    return ClientMessage(_ROLES[as_text(role)], "\n\n".join(filter(None, texts)), files, calls, as_text(call_id))


def _decoded(data: JsonValue) -> bytes:
    refusal = unsupported("a file that is given by its address or its id", "send its content, as a base64 data URL")
    text = as_text(data)
    try:
        content = base64.b64decode(text.partition(";base64,")[2] if text.startswith("data:") else text, validate=True)
    except (binascii.Error, ValueError):
        raise refusal from None
    if not content:
        raise refusal
    return content
