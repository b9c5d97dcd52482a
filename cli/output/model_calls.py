"""A Mission's model calls as lines of text: all of them in a table, or one in full."""

from collections.abc import Sequence

from pydantic import JsonValue
from rich.text import Text

from ...domain.base import JsonObject, to_json
from ...domain.llm.call_record import ModelCall, ModelCallDetails
from ...domain.llm.replies import as_object, as_objects, as_text
from ...domain.text import headline
from . import render
from .console import Lines, labelled, sections, table, text

OutputLine = str | Text


def _task(call: ModelCall) -> str:
    return (call.task or "") + (f" (attempt {call.attempt})" if (call.attempt or 1) > 1 else "")


def _cells(call: ModelCall) -> dict[str, str]:
    usage = call.usage
    return {
        "CALL": str(call.number),
        "OPERATION": call.operation,
        "TASK": _task(call),
        "PROFILE": call.profile,
        "MODEL": headline(call.model, 200),
        "TRIES": str(call.tries),
        "IN": f"{usage.input_tokens:,}" if usage.model_calls else "",
        "CACHED": "" if usage.cached_tokens is None else f"{usage.cached_tokens:,}",
        "CACHE WRITE": f"{usage.cache_write_tokens:,}" if usage.cache_write_tokens else "",
        "OUT": f"{usage.output_tokens:,}" if usage.model_calls else "",
        "COST": "" if usage.cost is None else f"{usage.cost:.4f}",
        "ERROR": headline(call.error or "", 400),
    }


def listing(calls: Sequence[ModelCall]) -> list[Text]:
    """A column for which no call has a value is left out."""
    rows = [_cells(call) for call in calls]
    names = [name for name in rows[0] if any(row[name] for row in rows)]
    styles = {"CALL": "bold", "ERROR": "red"}
    cells = ([text(row[name], styles.get(name, "")) if row[name] else text("-") for name in names] for row in rows)
    return table(names, cells)


def _block(content: str) -> list[OutputLine]:
    """Deeper than any heading, so that no text can pass for one. As a `str` it keeps its tabs."""
    return ["    " + content.replace("\n", "\n    ")] if content else []


def _fields(fields: JsonObject, *but: str, depth: int = 4) -> list[OutputLine]:
    return [
        render.indented(f"{name}: {to_json(value)}", "dim", depth) for name, value in fields.items() if name not in but
    ]


def _use(tool: JsonObject, label: str = "") -> list[OutputLine]:
    title = Text.assemble(
        ("  calls ", "dim"), text(headline(as_text(tool.get("name")), 200), "cyan"), text(label, "dim")
    )
    return [title, *_block(as_text(tool.get("arguments")))]


def _tool(tool: JsonObject) -> list[OutputLine]:
    function = as_object(tool.get("function"))
    return [
        text(f"  {as_text(function.get('name'))}", "cyan"),
        *_block(as_text(function.get("description"))),
        *_fields(function, "name", "description"),
    ]


def _content(content: JsonValue) -> list[OutputLine]:
    return _block(content if isinstance(content, str) else "" if content is None else to_json(content))


def _message(number: int, message: JsonObject) -> list[OutputLine]:
    lines: list[OutputLine] = [text(f"  [{number}] {as_text(message.get('role'))}", "cyan")]
    lines += [*_fields(message, "role", "content", "tool_calls"), *_content(message.get("content"))]
    for call in as_objects(message.get("tool_calls")):
        lines += _use(as_object(call.get("function")), f" as {headline(as_text(call.get('id')), 200)}")
        lines += _fields(call, "id", "type", "function")
    return lines


def _reply(call: ModelCallDetails) -> list[OutputLine]:
    if (reply := call.reply) is None:
        why = "None stands." if call.error else "None so far: the model is still writing, or the call was called off."
        return [render.indented(why, "dim")]
    lines = [*_fields(as_object(reply.get("reasoning"))), *_content(reply.get("text"))]
    for each in as_objects(reply.get("calls")):
        lines += _use(each)
    return lines + _fields(reply, "text", "calls", "reasoning", depth=2)


def details(call: ModelCallDetails) -> list[OutputLine]:
    """Nothing is cut short."""
    request = call.request
    facts = {
        "Task": _task(call),
        "Model": f"{headline(call.model, 200)}, of the profile {call.profile}",
        "API": call.api,
        "Time": render.moment(call.time),
        "Tries": f"{call.tries}, of which this is the last" if call.tries > 1 else "",
        "Window": f"{call.window:,} tokens, of which the prompt was estimated to take {call.estimated_tokens:,}",
        "Usage": render.used(call.usage) if call.usage.model_calls else "",
    }
    messages = enumerate(as_objects(request.get("messages")), 1)
    left_out: list[OutputLine] = [render.indented(f"{each.part}: {each.reason}", "yellow") for each in call.left_out]
    bodies: dict[str, Lines] = {
        "Left out": left_out or [render.indented("Nothing.", "dim")],
        "Options": _fields(request, "messages", "tools", depth=2),
        "Tools": [line for tool in as_objects(request.get("tools")) for line in _tool(tool)],
        "Messages": [line for number, message in messages for line in _message(number, message)],
        "Error": [render.indented(call.error, "red")] if call.error else [],
        "Reply": _reply(call),
    }
    return [text(f"Call {call.number}  {call.operation}", "bold"), *labelled(facts), *sections(bodies)]
