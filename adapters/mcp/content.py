"""Converting an MCP tool's result to text and files. This must not fail: the effect has already happened."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from typing import cast

from mcp import types
from pydantic import JsonValue

from ...domain.base import to_json
from ...domain.secrets import in_strings
from ...domain.text import clip
from ...toolkit.results import Separator, decode_base64


def as_text(result: types.CallToolResult, files: Separator, hide: Callable[[str], str]) -> str:
    """`files` gathers what is not text."""
    text = "\n".join([_block(block, files) for block in result.content])
    structured = cast(JsonValue, files.replace(result.structured_content))
    # Most servers say the same twice. Some give only a summary as text.
    if structured is None or (
        text.strip() and all(_is_in_text(leaf, text) for leaf in islice(_leaves(structured), 200))
    ):
        return text
    # Hidden before it is quoted, or a credential would be revealed with JSON's escapes.
    return f"{text}\n{to_json(in_strings(structured, hide))}".lstrip()


def _leaves(value: JsonValue) -> Iterator[JsonValue]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    elif value is not None:
        yield value


def _is_in_text(leaf: JsonValue, text: str) -> bool:
    return any(spelling in text for spelling in (str(leaf), to_json(leaf), json.dumps(leaf)))


def _block(block: types.ContentBlock, files: Separator) -> str:
    match block:
        case types.TextContent():
            return files.replace_in_text(block.text)
        case types.ImageContent() | types.AudioContent():
            return _file(block.data, block.mime_type, files)
        case types.ResourceLink():
            uri = files.replace_in_text(block.uri)
            return f"[link to {block.name}: {clip(uri, 2000)}] {block.description or ''}".rstrip()
        case types.EmbeddedResource(resource=resource):
            heading = f"[resource {clip(resource.uri, 300)}]"
            if isinstance(resource, types.TextResourceContents):
                return f"{heading}\n{files.replace_in_text(resource.text)}"
            return f"{heading} {_file(resource.blob, resource.mime_type, files)}"


def _file(encoded: str, mime_type: str | None, files: Separator) -> str:
    declared_type = clip((mime_type or "application/octet-stream").partition(";")[0].strip(), 100)
    try:
        # Some servers send a whole data URL.
        return files.add(decode_base64(encoded.rpartition(";base64,")[2]), declared_type)
    except ValueError:
        return f"[A file ({declared_type}) is left out: the server sent broken base64]"
