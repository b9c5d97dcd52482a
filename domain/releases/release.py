"""A release: everything about an App that the model sees, frozen and hashed."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, Self

from pydantic import ConfigDict, Field

from ..agents.ranking import Index
from ..agents.skills import Skill
from ..agents.specs import AgentSpec, AgentVersion, ToolSpec
from ..base import Frozen, JsonObject, Text, fingerprint
from ..interactions.answers import Oversight
from ..interactions.vague_terms import Term
from ..missions.routes import CustomRoute
from ..repositories import globs
from ..repositories.review import Leases, Review
from ..tools.sandbox import Sandbox

Around = Literal["mission", "agent", "model", "tool"]


class Limits(Frozen):
    """The bounds on a Mission's loops, and its budget."""

    model_config = ConfigDict(extra="forbid")

    max_turns: int = Field(default=20, ge=1, description="Model turns in one attempt.")
    max_attempts: int = Field(default=2, ge=1, description="Attempts at one Task in one plan version.")
    max_concurrency: int = Field(default=4, ge=1, le=500, description="Tasks that run at once.")
    max_plan_versions: int = Field(
        default=3, ge=1, description="Plan versions, the first included. Goal revisions are not counted."
    )
    max_repeats: int = Field(
        default=6, ge=3, description="Times an agent may repeat itself, or fail in a row, before it is stopped."
    )
    max_depth: int = Field(default=3, ge=0, le=10, description="Delegations in a row, from a planned Task down.")
    min_confidence: float = Field(
        default=0.6, ge=0, le=1, description="Below this, a model's choice of agent or custom route is not taken."
    )
    max_tokens: int | None = Field(default=None, ge=1, description="Budget: input plus output tokens.")
    max_cost: float | None = Field(default=None, gt=0, description="Budget: cost at the models' prices.")
    max_model_calls: int | None = Field(default=None, ge=1, description="Budget: model calls.")
    max_seconds: float | None = Field(
        default=None,
        gt=0,
        description="Budget: seconds, not counting those paused, or waiting for a person, a time or an event.",
    )


class Release(Frozen):
    app: str | None
    instructions: Text = ""
    tools: tuple[ToolSpec, ...] = ()
    shared_tools: tuple[str, ...] = ()
    built_in_tools: tuple[str, ...] = ()
    agents: tuple[AgentSpec, ...] = ()
    skills: tuple[Skill, ...] = ()
    routes: tuple[CustomRoute, ...] = ()
    slots: dict[str, Text] = Field(default={})
    fallback_route: str = "mission"
    vocabulary: tuple[Term, ...] = ()
    limits: Limits = Limits()
    oversight: Oversight = Oversight()
    review: Review | None = None
    leases: Leases | None = None
    sandbox: Sandbox = Sandbox()
    output: JsonObject | None = None
    stages: tuple[str, ...] = ()
    """The stages that the App has replaced."""
    published: tuple[str, ...] = ()
    """The tools that may be called from outside."""
    policy: bool = False
    memory: bool = False
    hooks: dict[Around, bool] = Field(default={})
    """What the App has hooks around, and whether one of those may fail it."""

    @cached_property
    def hash(self) -> str:
        # Without the defaults, so that a new feature leaves the hashes of those who do not use it alone.
        return fingerprint(self.model_dump(mode="json", exclude_defaults=True))

    def with_versions(self, versions: Iterable[AgentVersion]) -> Self:
        chosen = sorted(versions, key=lambda version: version.agent.name)
        parts = {name: getattr(self, name) for name in type(self).model_fields}
        parts["agents"] += tuple(version.agent for version in chosen)
        parts["tools"] += tuple(tool for version in chosen for tool in version.tools)
        return type(self)(**parts) if chosen else self

    @cached_property
    def _tools(self) -> dict[str, ToolSpec]:
        # In reverse, so that a version's private tool never stands in for the App's.
        return {tool.name: tool for tool in reversed(self.tools)}

    @cached_property
    def _agents(self) -> dict[str, AgentSpec]:
        return {agent.name: agent for agent in self.agents}

    def agent(self, name: str | None) -> AgentSpec | None:
        return self._agents.get(name or "")

    def catalogue(self, allowed: Iterable[str] | None) -> dict[str, AgentSpec]:
        """The agents that a Mission may use. Its caller may have named each with an `@version`."""
        if allowed is None:
            return self._agents
        names = {name.partition("@")[0] for name in allowed}
        return {name: agent for name, agent in self._agents.items() if name in names}

    def named(self, names: Iterable[str]) -> dict[str, ToolSpec]:
        return {name: self._tools[name] for name in names if name in self._tools}

    def meant_by(self, pattern: str) -> list[str]:
        """The tool with this name or, where it is a glob, the shared ones that it matches."""
        if not globs.is_glob(pattern):
            return [pattern] if pattern in self._tools else []
        return globs.matching(pattern, self.shared_tools)

    def tools_of(self, agent: AgentSpec | None) -> dict[str, ToolSpec]:
        """The tools that an agent lists. A dynamic one has all but those private to another."""
        if agent is None or agent.tools is None:
            return self.named(self.shared_tools)
        listed = self.named(name for pattern in agent.tools for name in self.meant_by(pattern))
        return listed | {tool.name: tool for tool in self.tools if tool.owner and tool.owner == agent.owner}

    @cached_property
    def tool_index(self) -> Index:
        return Index({name: tool.searched_text for name, tool in self._tools.items()})

    @cached_property
    def skill_index(self) -> Index:
        skills = (*self.skills, *(skill for agent in self.agents for skill in agent.skills))
        return Index({skill.name: skill.description for skill in skills})

    @cached_property
    def agent_index(self) -> Index:
        return Index({agent.name: " ".join([*agent.keywords, agent.description]) for agent in self.agents})
