"""The tools with which an agent finds further tools, and reads skills."""

from ..authoring.context import AgentAccess, ToolContext
from ..authoring.tools import tool
from ..domain.agents import skills
from ..domain.agents.toolset import FEW
from ..domain.errors import ToolError
from ..domain.llm.prompts import joined, section
from ..domain.text import clip, headline
from .files.text import page


def desk(ctx: ToolContext) -> AgentAccess:
    found = ctx._agent  # pyright: ignore[reportPrivateUsage]
    assert found, "the gateway gives every call its desk"
    return found


@tool(effect="read", quick=True)
async def search_tools(query: str, *, ctx: ToolContext) -> str:
    """You have many more tools and skills than you see. Find them by a few words about what you need."""
    have = desk(ctx).toolset
    tools = [
        f"{have.wire_names[name]}: {headline(have.tools[name].description, 200)}"
        for name in have.matching_tools(query, 2 * FEW)
    ]
    known = [f"{skill.name}: {headline(skill.description, 300)}" for skill in have.matching_skills(query)]
    found = joined(section("Tools, for activate_tools", tools), section("Skills, for read_skill", known))
    return found or "Nothing matches. Try other words."


@tool(effect="read", quick=True)
async def activate_tools(names: list[str], *, ctx: ToolContext) -> str:
    """Get the definitions of tools that search_tools found, so that you can call them."""
    have = desk(ctx).toolset
    wanted = list(dict.fromkeys(map(have.tool_named, names)))
    if unknown := [name for name in wanted if name not in have.tools]:
        raise ToolError(f"you have no tool {clip(unknown[0], 80)!r}: use the names that search_tools gives")
    wanted = [name for name in wanted if name in have.hidden]
    active = await desk(ctx).activate(wanted)
    crowded = ", ".join(have.wire_names[name] for name in wanted if name not in active)
    listed = ", ".join(have.wire_names[name] for name in active)
    return f"Active now: {listed or 'none'}." + (f" There was no room for: {crowded}." if crowded else "")


@tool(effect="read", quick=True)
async def read_skill(name: str, section: str = "", file: str = "", offset: int = 0, *, ctx: ToolContext) -> str:
    """Read a skill's instructions before you do what it is for, or one section or file of it."""
    known = desk(ctx).toolset.skills
    if name not in known:
        raise ToolError(f"you have no skill {clip(name, 80)!r}. Your skills: {clip(', '.join(known), 1000)}")
    return page(skills.read(known[name], section, file, room=ctx.room * 3 // 4), offset, ctx.room)
