"""What differs between two releases, or two versions of an agent."""

from collections.abc import Iterator
from typing import Literal, cast

from pydantic import Field, JsonValue

from ..agents.specs import AgentVersion, ToolSpec
from ..base import Frozen, JsonObject, fingerprint
from .release import Release
from .schema_compat import incompatibility

_SCHEMAS = {"parameters", "output"}


class Difference(Frozen):
    path: str = Field(description="Such as `tools.refund.effect`.")
    change: Literal["added", "removed", "changed"]
    before: JsonValue = None
    after: JsonValue = None


class Comparison(Frozen):
    """How one release or version differs from another."""

    before: str = Field(description="The first one's hash.")
    after: str
    differences: tuple[Difference, ...]
    compatible: bool = Field(description="Whether the second has all that a Mission on the first may call on.")
    faults: tuple[str, ...] = Field(description="Why it is not compatible.")


def compare(
    before: Release | AgentVersion, after: Release | AgentVersion, faults: list[str] | None = None
) -> Comparison:
    """`faults` is for a caller who has the second one's code, and so knows better."""
    found = tuple(_faults(before, after) if faults is None else faults)
    differences = tuple(_differences(_outline(before), _outline(after), ""))
    return Comparison(before=before.hash, after=after.hash, differences=differences, compatible=not found, faults=found)


def _outline(whole: Release | AgentVersion) -> JsonObject:
    tools: JsonObject = {name: tool.model_dump(mode="json", exclude={"owner"}) for name, tool in _tools(whole).items()}
    if isinstance(whole, Release):
        return {**whole.model_dump(mode="json", exclude={"built_in_tools"}), "tools": tools}
    return {**whole.agent.model_dump(mode="json"), "private_tools": tools}


def _tools(whole: Release | AgentVersion) -> dict[str, ToolSpec]:
    """In a release, a version's private tool goes by its agent's name too, so that it meets the next version's."""
    if isinstance(whole, AgentVersion):
        return {tool.name: tool for tool in whole.tools}
    return {f"{tool.owner.partition('@')[0]}/{tool.name}" if tool.owner else tool.name: tool for tool in whole.tools}


def _by_name(value: JsonValue) -> JsonObject | None:
    if not isinstance(value, list):
        return value if isinstance(value, dict) else None
    named = {str(each["name"]): each for each in value if isinstance(each, dict) and "name" in each}
    return cast(JsonObject, named) if len(named) == len(value) else None


def _differences(old: JsonValue, new: JsonValue, path: str) -> Iterator[Difference]:
    if fingerprint(old) == fingerprint(new):
        return
    had, has = _by_name(old), _by_name(new)
    if had is None or has is None or path.rpartition(".")[2] in _SCHEMAS:
        yield Difference(path=path, change="changed", before=old, after=new)
    elif fingerprint(had) == fingerprint(has):
        yield Difference(path=f"{path} (order)", change="changed", before=[*had], after=[*has])
    else:
        for name in had | has:
            place = f"{path}.{name}" if path else name
            if name in had and name in has:
                yield from _differences(had[name], has[name], place)
            else:
                change = "added" if name in has else "removed"
                yield Difference(path=place, change=change, before=had.get(name), after=has.get(name))


def _faults(before: Release | AgentVersion, after: Release | AgentVersion) -> Iterator[str]:
    tools = _tools(after)
    for name, old in _tools(before).items():
        if not (new := tools.get(name)):
            yield f"the tool {name!r} is gone"
        elif new.effect != old.effect:
            yield f"the tool {name!r} was {old.effect!r}, and is {new.effect!r}"
        elif why := incompatibility(old.parameters, new.parameters):
            yield f"the tool {name!r} takes other arguments: {why}"
    if isinstance(before, Release) and isinstance(after, Release):
        gone = [role for role in before.stages if role not in after.stages]
        if before.policy and not after.policy:
            gone.append("policy")
        gone += [f"hook that may fail a {on}" for on, may in before.hooks.items() if may and not after.hooks.get(on)]
        executors = {agent.name for agent in after.agents if agent.executor}
        gone += [f"executor of {a.name}" for a in before.agents if a.executor and a.name not in executors]
        yield from (f"the {what} is gone" for what in gone)
