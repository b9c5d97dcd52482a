"""The tools with which an agent asks a person, or the planner."""

from typing import Annotated

from pydantic import Field

from ..authoring.context import ToolContext
from ..authoring.tools import tool
from ..domain.waits.kinds import ForAnswer, ForPlan, ForRevision


@tool(effect="read")
async def ask_user(question: str, *, ctx: ToolContext) -> str:
    """Get a detail that the user left out of their request, such as which one they mean.

    The user does not know the answer to their own request.
    """
    return await ctx.runtime.wait(ForAnswer(question))


@tool(effect="read")
async def request_revision(
    reason: str, files: Annotated[tuple[str, ...], Field(max_length=10)] = (), *, ctx: ToolContext
) -> str:
    """If your Task needs a change that you may not make: name the `files`, to be allowed to write them and go on.

    Without `files`, you stop and the plan is revised.
    """
    return await ctx.runtime.wait(ForRevision(reason, files))


@tool(effect="read")
async def request_plan(findings: str, *, ctx: ToolContext) -> str:
    """Only if dozens of steps remain: stop, and have the rest split among agents. Say what you found and did."""
    return await ctx.runtime.wait(ForPlan(findings))
