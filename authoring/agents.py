"""`Agent`, and the checks that turn one into the description that a release stores."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from os import PathLike
from pkgutil import resolve_name
from typing import Any, cast

from pydantic import BaseModel

from ..domain.agents.skills import Skill
from ..domain.agents.specs import MAX_ROUNDS, AgentSpec, Reflection
from ..domain.base import JsonObject, check_id, expect, storable_json
from ..domain.errors import InvalidInput
from .executors import Executor
from .loading.skills import load_skills
from .models import check_profile_name
from .tools import AnyTool

SkillSources = Sequence[Skill | str | PathLike[str]]


@dataclass(frozen=True)
class Lazy:
    """An executor that is imported when a Task first needs it."""

    load: Callable[[], Executor]


@dataclass(frozen=True, eq=False)
class Agent:
    """A role in an App's catalogue. A Task that matches none gets a dynamic agent."""

    name: str
    """How plans refer to it."""
    _: KW_ONLY
    description: str = ""
    """What it is for. A model chooses it by this."""
    instructions: str = ""
    """Its system prompt, after the App's."""
    tools: Sequence[AnyTool | str] | None = None
    """The only tools that it may call, others than its own by name or as `github__*`. By default the App's."""
    output: type[BaseModel] | None = None
    """The type of its results. A reply that does not fit goes back to the model."""
    model: str | None = None
    """The name of the model profile that does its Tasks. By default that of the operation `task`."""
    keywords: Sequence[str] = ()
    """A Task that has more of these words than of any other agent's gets this agent, with no model call."""
    skills: SkillSources = ()
    """Skills beside the App's, or paths to them."""
    delegates: Sequence[str] = ()
    """The agents that it may call or hand its Task over to."""
    executor: Executor | str | Lazy | None = None
    """`async executor(ctx) -> result`, in place of the loop of turns. `"module:function"` is imported on first use."""
    reflection: Reflection | None = None
    blackboard: bool = False
    """Whether it may post and read the Mission's notes."""
    memory: bool = False
    """Whether its brief has matching records from memory, and it has the tools to search and change them."""
    panel_rounds: int | None = None
    """Makes it chair a panel: its `delegates` answer each other's notes for at most this many rounds."""
    version: str | None = None
    """An App may hold several versions of an agent. A Mission gets the one that its channel points to."""
    _source: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        check_id(self.name, "agent name")
        if self.version is not None:
            check_id(self.version, "agent version")
        check_lists(f"agent {self.name!r}", self, "tools", "keywords", "skills", "delegates")
        if self.reflection is not None:
            expect(self.reflection, Reflection)
        for profile in profiles_of(self):
            check_profile_name(profile)
        for name in self.delegates:
            check_id(name, "name of a delegate")
        executor, rounds = cast(object, self.executor), self.panel_rounds
        named = isinstance(executor, str) and all(executor.partition(":"))
        rules = {
            "its executor must be an async function, or 'module:function'": (
                executor is None or named or callable(executor) or isinstance(executor, Lazy)
            ),
            "executor, reflection and panel_rounds each say how it works: give at most one": (
                sum(part is not None for part in (executor, self.reflection, rounds)) < 2
            ),
            f"a panel needs delegates, and 1 to {MAX_ROUNDS} rounds": (
                rounds is None or (self.delegates and 1 <= rounds <= MAX_ROUNDS)
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InvalidInput(f"agent {self.name!r}: {rule}")
        _ = self.spec

    @cached_property
    def spec(self) -> AgentSpec:
        names = [tool if isinstance(tool, str) else getattr(tool, "name", "") for tool in self.tools or ()]
        return AgentSpec(
            name=self.name,
            description=self.description,
            instructions=self.instructions,
            tools=None if self.tools is None else tuple(names),
            output=schema_of(self.output),
            model=self.model,
            keywords=tuple(self.keywords),
            skills=read_skills(self.skills),
            delegates=tuple(dict.fromkeys(self.delegates)),
            executor=self.executor is not None,
            reflection=self.reflection,
            blackboard=self.blackboard,
            memory=self.memory,
            panel_rounds=self.panel_rounds,
            version=self.version,
            source=self._source,
        )

    @cached_property
    def function(self) -> Executor | None:
        # Its executor, imported if need be.
        given = self.executor
        return resolve_name(given) if isinstance(given, str) else given.load() if isinstance(given, Lazy) else given


def check_lists(what: str, owner: object, *names: str) -> None:
    for name in names:
        if isinstance(value := getattr(owner, name), str | PathLike):
            raise InvalidInput(f"{what}: {name} takes a list, so write {name}=[{str(cast(Any, value))!r:.80}]")


def read_skills(given: SkillSources) -> tuple[Skill, ...]:
    return tuple(skill for each in given for skill in ([each] if isinstance(each, Skill) else load_skills(each)))


def schema_of(output: object) -> JsonObject | None:
    if output is None:
        return None
    if not (isinstance(output, type) and issubclass(output, BaseModel)):
        raise InvalidInput(f"the output type {output!r} is not a pydantic model: use a BaseModel, or a RootModel of it")
    return cast(JsonObject, storable_json(output.model_json_schema()))


def profiles_of(agent: Agent) -> list[str]:
    return [name for name in (agent.model, agent.reflection.model if agent.reflection else None) if name is not None]


def tools_of_agent(agent: Agent) -> list[AnyTool]:
    return [tool for tool in agent.tools or () if not isinstance(tool, str)]
