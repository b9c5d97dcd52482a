"""The tools with which an agent finds further tools, and reads skills."""

from ..authoring.context import AgentAccess, ToolContext
from ..authoring.tools import tool
from ..domain.agents import skills
from ..domain.agents.toolset import FEW
from ..domain.errors import ToolError
from ..domain.llm.prompts import joined, section
from ..domain.text import clip, headline
from .files.text import page


def agent_access(ctx: ToolContext) -> AgentAccess:
    found = ctx.runtime.agent
    assert found, "the gateway gives every call access to its agent"
    return found


@tool(effect="read", quick=True)
async def search_tools(query: str, *, ctx: ToolContext) -> str:
    """You have many more tools and skills than you see. Find them by a few words about what you need."""
    toolset = agent_access(ctx).toolset
    tools = [
        f"{toolset.wire_names[name]}: {headline(toolset.tools[name].description, 200)}"
        for name in toolset.matching_tools(query, 2 * FEW)
    ]
    known = [f"{skill.name}: {headline(skill.description, 300)}" for skill in toolset.matching_skills(query)]
    found = joined(section("Tools, for activate_tools", tools), section("Skills, for read_skill", known))
    return found or "Nothing matches. Try other words."


@tool(effect="read", quick=True)
async def activate_tools(names: list[str], *, ctx: ToolContext) -> str:
    """Get the definitions of tools that search_tools found, so that you can call them."""
    toolset = agent_access(ctx).toolset
    wanted = list(dict.fromkeys(map(toolset.tool_named, names)))
    if unknown := [name for name in wanted if name not in toolset.tools]:
        raise ToolError(f"you have no tool {clip(unknown[0], 80)!r}: use the names that search_tools gives")
    wanted = [name for name in wanted if name in toolset.hidden]
    active = await agent_access(ctx).activate(wanted)
    crowded = ", ".join(toolset.wire_names[name] for name in wanted if name not in active)
    listed = ", ".join(toolset.wire_names[name] for name in active)
    return f"Active now: {listed or 'none'}." + (f" There was no room for: {crowded}." if crowded else "")


@tool(effect="read", quick=True)
async def read_skill(name: str, section: str = "", file: str = "", offset: int = 0, *, ctx: ToolContext) -> str:
    """Read a skill's instructions before you do what it is for, or one section or file of it."""
    known = agent_access(ctx).toolset.skills
    if name not in known:
        raise ToolError(f"you have no skill {clip(name, 80)!r}. Your skills: {clip(', '.join(known), 1000)}")
    return page(skills.read(known[name], section, file, room=ctx.room * 3 // 4), offset, ctx.room)
