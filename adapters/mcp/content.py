"""A tool's result as text. This cannot fail: the effect has already happened."""

import base64
import json
import mimetypes
import re
from collections.abc import Iterator
from itertools import islice

from mcp import types
from pydantic import JsonValue

from ...authoring.context import ToolContext
from ...domain.base import clip, digest, to_json
from ...domain.secrets import in_strings


async def as_text(result: types.CallToolResult, tool: str, ctx: ToolContext) -> str:
    text = "\n".join([await _block(block, tool, ctx) for block in result.content])
    structured: JsonValue = result.structured_content
    # Most servers say the same twice. Some give only a summary as text.
    if structured is None or (text.strip() and all(_told(leaf, text) for leaf in islice(_leaves(structured), 200))):
        return text
    # Hidden before it is quoted, or a credential would be revealed with JSON's escapes.
    hidden = in_strings(structured, ctx._hide)  # pyright: ignore[reportPrivateUsage]
    return f"{text}\n{to_json(hidden)}".lstrip()


def _leaves(value: JsonValue) -> Iterator[JsonValue]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _leaves(each)
    elif value is not None:
        yield value


def _told(leaf: JsonValue, text: str) -> bool:
    return any(spelling in text for spelling in (str(leaf), to_json(leaf), json.dumps(leaf)))


async def _block(block: types.ContentBlock, tool: str, ctx: ToolContext) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.ImageContent() | types.AudioContent():
            return await _saved(block.data, block.mime_type, block.type, tool, ctx)
        case types.ResourceLink():
            return f"[link to {block.name}: {clip(block.uri, 2000)}] {block.description or ''}".rstrip()
        case types.EmbeddedResource(resource=resource):
            what = f"resource {clip(resource.uri, 300)}"
            if isinstance(resource, types.TextResourceContents):
                return f"[{what}]\n{resource.text}"
            return await _saved(resource.blob, resource.mime_type, what, tool, ctx)


async def _saved(encoded: str, mime_type: str | None, what: str, tool: str, ctx: ToolContext) -> str:
    kind = clip((mime_type or "application/octet-stream").partition(";")[0].strip(), 100)
    try:
        content = base64.b64decode(encoded + "==", altchars=b"-_")
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", tool)
        name = f"{stem}-{digest(content)[:8]}{mimetypes.guess_extension(kind) or '.bin'}"
        await ctx.save_artifact(name, content)
    except Exception as error:
        return f"[{what} ({kind}) could not be saved: {error}]"
    return f"[{what} ({kind}, {len(content):,} bytes) saved as the artifact {name}]"
