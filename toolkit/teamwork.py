"""The tools for delegating, handing over and sharing notes, and the executor that runs a panel of agents."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

from pydantic import Field

from ..authoring.context import ToolContext
from ..authoring.executors import AgentContext
from ..authoring.tools import tool
from ..domain.base import JsonObject, to_json
from ..domain.errors import ToolError
from ..domain.llm.fitting import Part, Sectioned
from ..domain.llm.prompts import AS_DATA, data, joined, records, section
from ..domain.text import abridge
from ..domain.waits.kinds import ForAgent
from .discovery import agent_access

LONGEST_NOTE = 8000

_PASS = "PASS"
_FIRST_ROUND = "You sit on a panel of experts. Give your own view of this, briefly."
_LATER_ROUND = (
    f"You sit on a panel of experts. Correct or add to its notes, briefly. If you have nothing new, reply {_PASS}."
)
_SUM_UP = "Write the result from the panel's notes. Say where the experts still disagree."


@tool(effect="read")
async def delegate(agent: str, instruction: Annotated[str, Field(min_length=1)], *, ctx: ToolContext) -> str:
    """Have another agent do a piece of work, and wait for its result. It sees nothing of your turns."""
    return await ctx.runtime.wait(ForAgent(agent, instruction))


@tool(effect="read")
async def hand_over(agent: str, note: str = "", *, ctx: ToolContext) -> str:
    """Give your whole Task to another agent, whose result becomes yours. Call nothing else in this turn."""
    return await ctx.runtime.wait(ForAgent(agent, note, handed=True))


@tool(effect="read")
async def post_note(text: Annotated[str, Field(min_length=1, max_length=LONGEST_NOTE)], *, ctx: ToolContext) -> str:
    """Add a note to the Mission's blackboard, for other agents to read. It cannot be changed afterwards."""
    return f"Posted as note {await agent_access(ctx).post(text)}."


@tool(effect="read", quick=True)
async def read_notes(after: Annotated[int, Field(ge=0, lt=2**31)] = 0, *, ctx: ToolContext) -> str:
    """Read the notes on the Mission's blackboard that come after the one with this number."""
    shown: list[JsonObject] = []
    notes, room = await agent_access(ctx).notes(after), ctx.room * 3 // 4
    for note in notes:
        entry = note.model_dump(include={"number", "task", "agent", "text"}, exclude_none=True)
        if (room := room - len(to_json(entry))) < 0 and shown:
            break
        shown.append(entry)
    if not shown:
        return f"There are no notes after {after}."
    return f"{data('notes', shown)}\nFor later ones, call again with after={shown[-1]['number']}."


async def chair(experts: Sequence[str], rounds: int, ctx: AgentContext) -> str:
    """In each round the experts answer side by side. It ends early once none of them has anything to add."""
    notes: list[JsonObject] = []
    faults: list[str] = []

    async def consult(expert: str, instruction: str) -> str:
        try:
            return await ctx.delegate(expert, instruction)
        except ToolError as error:
            faults.append(str(error))
            return _PASS

    inputs = section("Results of earlier Tasks", data("results", dict(ctx.inputs)) if ctx.inputs else "")
    for number in range(1, rounds + 1):
        earlier = section("The notes so far", data("notes", notes) if notes else "")
        instruction = joined(_LATER_ROUND if notes else _FIRST_ROUND, ctx.task.instruction, inputs, earlier)
        views = await asyncio.gather(*(consult(expert, instruction) for expert in experts))
        fresh = {name: view for name, view in zip(experts, views, strict=True) if view.strip(" \n.*").upper() != _PASS}
        for expert, view in fresh.items():
            # A chair whose caller has no blackboard has none either.
            with suppress(ToolError):
                await ctx.call(post_note, text=f"{expert}, round {number}: {abridge(view, LONGEST_NOTE - 300)}")
            notes.append({"expert": expert, "round": number, "text": abridge(view, LONGEST_NOTE)})
        if not fresh:
            break
    if not notes:
        raise ToolError(
            f"no expert of the panel gave a view: {'; '.join(faults) or 'each passed, or none may be used'}"
        )
    brief = ctx.brief.parts if isinstance(ctx.brief, Sectioned) else [Part("the brief", ctx.brief)]
    prompt = Sectioned(*brief, records("the panel's notes", "The panel's notes", "notes", notes))
    return await ctx.ask_for_answer(prompt, system=joined(_SUM_UP, AS_DATA))
