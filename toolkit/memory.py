"""The tools with which an agent reads memory, and proposes changes to it."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from ..authoring.context import ToolContext
from ..authoring.tools import tool
from ..domain.base import check_id
from ..domain.checks import checked
from ..domain.llm.prompts import data
from ..domain.memory.records import Content, Proposal, quoted, screened
from .discovery import agent_access

_PROPOSED = "Noted. It takes effect when your Task is completed."


def _content(ctx: ToolContext, given: Mapping[str, object]) -> Content:
    # A tool is given the values behind markers, and memory must have the markers.
    return checked(Content, screened(given, ctx.runtime.hide))


@tool(effect="read")
async def search_memory(query: Annotated[str, Field(min_length=1)], *, ctx: ToolContext) -> str:
    """Find what earlier work has left in memory, by the words that it would use."""
    found = quoted(await agent_access(ctx).recall(query), ctx.room * 3 // 4)
    return data("memory", found) if found else "Nothing matches. Try other words."


@tool(effect="idempotent", stand_in=lambda: _PROPOSED)
async def save_memory(text: str, kind: str = "fact", tags: tuple[str, ...] = (), *, ctx: ToolContext) -> str:
    """Keep one lasting fact, preference or lesson for later Missions. Write it so that it stands alone."""
    id, content = f"mem-{ctx.idempotency_key[:12]}", {"text": text, "kind": kind, "tags": tags}
    await agent_access(ctx).propose(Proposal(action="save", id=id, content=_content(ctx, content)))
    return _PROPOSED


@tool(effect="idempotent", stand_in=lambda: _PROPOSED)
async def update_memory(id: str, revision: int, text: str | None, *, ctx: ToolContext) -> str:
    """Correct the text of a record that you have read at this revision. With null for text, it is archived."""
    content = None if text is None else _content(ctx, {"text": text})
    action = "update" if content else "archive"
    await agent_access(ctx).propose(
        Proposal(action=action, id=check_id(id, "record id"), revision=revision, content=content)
    )
    return _PROPOSED


@tool(effect="idempotent", stand_in=lambda: _PROPOSED)
async def confirm_memory(id: str, *, ctx: ToolContext) -> str:
    """Say that a record from memory helped with your Task."""
    await agent_access(ctx).propose(Proposal(action="confirm", id=check_id(id, "record id")))
    return _PROPOSED
