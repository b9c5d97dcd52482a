"""`App`: an author's tools, agents and limits, with the checks of their names and references."""

import graphlib
import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path, PurePath
from uuid import UUID

from pydantic import BaseModel

from ..domain.base import check_id, expect, fingerprint
from ..domain.errors import InvalidInput
from ..domain.interactions.answers import Oversight
from ..domain.missions.request import Target, task_queue
from ..domain.missions.routes import CustomRoute
from ..domain.releases.release import Around, Limits, Release
from ..domain.repositories.review import Leases, Review
from ..domain.tools.sandbox import Sandbox
from .agents import Agent, SkillSources, check_lists, read_skills, schema_of, tools_of_agent
from .callables import check_takes, layers, partials_in
from .hooks import POLICY_FACTS, Hook
from .loading.mcp_files import load_servers
from .loading.vocabulary import load_vocabulary
from .mcp import McpServer, outline_of
from .models import ModelProfile, check_profile_name
from .scorers import Scorer, name_of_scorer
from .stages import Aggregator, Evaluator, Planner, Router
from .tools import AnyTool, Tool

_STAGES = ("router", "planner", "evaluator", "aggregator")


@dataclass(frozen=True, eq=False)
class App:
    """The tools, agents and limits with which Missions run."""

    name: str | None = None
    """Its Missions use the task queue `perdure.NAME`, or `perdure` if it has no name."""
    _: KW_ONLY
    instructions: str = ""
    """Told to every agent, and to the router, the planner and the aggregator."""
    tools: Sequence[AnyTool] = ()
    """Offered beside the built-in tools. One with a built-in tool's name replaces it."""
    agents: Sequence[Agent] = ()
    """Its catalogue. It may be empty."""
    skills: SkillSources = ()
    """Skills for every agent that has their tools, or paths to a skill's folder or to a folder of those."""
    mcp: Sequence[McpServer | str | os.PathLike[str]] = ()
    """MCP servers, or paths to `mcpServers` JSON. Their tools join `tools`, each as `SERVER__TOOL`."""
    publish: Sequence[str] = ()
    """The names of those of its shared tools that MCP clients may call, and that an org may grant to another."""
    memory: bool = False
    """Gives all its agents memory, the dynamic ones too. Its name is their project."""
    policy: Callable[..., object] | None = None
    """Gives a `Decision` on each tool call. By name it takes any of `ctx`, `agent`, `tool`, `effect`, `arguments`
    and `risk`."""
    hooks: Sequence[Hook] = ()
    routes: Sequence[CustomRoute] = ()
    """Routes beside `direct`, `mission` and `clarify`."""
    slots: Mapping[str, str] = field(default_factory=dict[str, str])
    """What the router should take from a request, as a description by name. Every agent is told the values."""
    fallback_route: str = "mission"
    """The route of a request whose router is unsure, or names none that there is."""
    vocabulary: str | os.PathLike[str] | None = None
    """The path of a YAML file of vague terms, about which the user is asked."""
    models: Mapping[str, ModelProfile] = field(default_factory=dict[str, ModelProfile])
    """Model profiles, by name. `LLM_PROFILES` can add to them and override their fields."""
    limits: Limits = field(default_factory=Limits)
    oversight: Oversight = field(default_factory=Oversight)
    review: Review | None = None
    """A gate for the result of every Task that is not delegated."""
    leases: Leases | None = None
    """For Missions with a shared workspace, which must then be a git repository."""
    sandbox: Sandbox = field(default_factory=Sandbox)
    """What its commands may reach: those of `run_command`, `verify` and `check`."""
    output: type[BaseModel] | None = None
    """The type of its Missions' answers, unless a Mission declares its own."""
    router: Router | None = None
    """`router(ctx) -> Route`, sync or async, in place of the model's routing."""
    planner: Planner | None = None
    """`planner(ctx) -> Plan`. Its plans are validated like the model's."""
    evaluator: Evaluator | None = None
    """`evaluator(ctx, task, result) -> Verdict`. It judges every planned Task, with criteria or without."""
    aggregator: Aggregator | None = None
    """`aggregator(ctx) -> str`, or an instance of the output type."""
    scorers: Sequence[Scorer] = ()
    """[For trials](trials.md#scorers). Each is a `Rubric`, or `scorer(run: MissionRun)` for a number from 0 to 1."""

    def __post_init__(self) -> None:
        if self.name is not None:
            check_id(self.name, "App name")
        check_lists("the App", self, "tools", "skills", "mcp", "publish", "scorers")
        parts: list[tuple[object, type]] = [(self.limits, Limits), (self.oversight, Oversight), (self.sandbox, Sandbox)]
        parts += [(part, kind) for part, kind in ((self.review, Review), (self.leases, Leases)) if part is not None]
        listed = {Agent: self.agents, Hook: self.hooks, CustomRoute: self.routes, ModelProfile: self.models.values()}
        for part, kind in [*parts, *((part, kind) for kind, each in listed.items() for part in each)]:
            expect(part, kind)
        for name in self.models:
            check_profile_name(name)
        for name in self.slots:
            check_id(name, "slot name")
        check_takes("the policy", self.policy, POLICY_FACTS)
        declared: list[object] = [*self.tools, *(tool for agent in self.agents for tool in tools_of_agent(agent))]
        for item in declared:
            if not isinstance(item, Tool):
                name = getattr(item, "__name__", item)
                raise InvalidInput(f"{name!r} is not a tool: decorate its function with @tool(effect=...)")
        self._check_names()
        self._check_references()

    def _check_names(self) -> None:
        own, skills = tools_of_app(self), [skill.name for skill in self.definition.skills]
        versioned = [agent for agent in self.agents if agent.version]
        # The versions of one agent may each have their own tool of one name.
        private = {tool: agent.name for agent in versioned for tool in tools_of_agent(agent) if tool not in own}
        unique(
            "tools", [*(tool.name for tool in own), *(name for name, _ in {(t.name, a) for t, a in private.items()})]
        )
        unique("agents", [*(a.name for a in self.agents if not a.version), *{agent.name for agent in versioned}])
        unique("agents", (f"{agent.name}@{agent.version}" for agent in versioned))
        unique("MCP servers", (server.name for server in self.servers))
        unique("routes", (route.name.lower() for route in self.routes))
        unique("skills", skills)
        unique("scorers", map(name_of_scorer, self.scorers))
        for agent in self.agents:
            unique("tools", (tool.name for tool in set(tools_of_agent(agent))))
            unique("skills", [*skills, *(skill.name for skill in agent.spec.skills)] if agent.skills else ())

    def _check_references(self) -> None:
        calls: dict[str, set[str]] = {agent.name: set() for agent in self.agents}
        for agent in self.agents:
            calls[agent.name].update(agent.delegates)
        users = {f"agent {name!r} delegates": others for name, others in calls.items()}
        for user, names in (users | {f"route {route.name!r} leads": route.agents for route in self.routes}).items():
            if unknown := names - calls.keys():
                raise InvalidInput(f"{user} to the unknown agent {min(unknown)!r}: add that to the App's agents")
        try:
            graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as error:
            cycle = " -> ".join(reversed(error.args[1]))
            raise InvalidInput(f"the agents delegate in a cycle ({cycle}): take one out of its delegates") from None
        if self.fallback_route not in (choices := ["direct", "mission", *(route.name for route in self.routes)]):
            raise InvalidInput(f"there is no route {self.fallback_route!r} to fall back on: use {', '.join(choices)}")

    @cached_property
    def servers(self) -> list[McpServer]:
        return [s for each in self.mcp for s in ([each] if isinstance(each, McpServer) else load_servers(each))]

    @cached_property
    def definition(self) -> Release:
        # Its release, but for the tools and the versioned agents, which are known only where it is installed.
        hooks: dict[Around, bool] = {}
        for hook in self.hooks:
            hooks[hook.around] = hooks.get(hook.around, False) or hook.on_error == "fail"
        return Release(
            app=self.name,
            instructions=self.instructions,
            agents=tuple(agent.spec for agent in self.agents if not agent.version),
            skills=read_skills(self.skills),
            routes=tuple(self.routes),
            slots=dict(self.slots),
            fallback_route=self.fallback_route,
            vocabulary=load_vocabulary(self.vocabulary) if self.vocabulary else (),
            limits=self.limits,
            oversight=self.oversight,
            review=self.review,
            leases=self.leases,
            sandbox=self.sandbox,
            output=schema_of(self.output),
            stages=tuple(role for role in _STAGES if getattr(self, role)),
            published=tuple(sorted({Target.check_tool(name) for name in self.publish})),
            policy=self.policy is not None,
            memory=self.memory,
            hooks=hooks,
        )


def given_name(app: App | str | None) -> str | None:
    return app.name if isinstance(app, App) else app


def name_of(app: App | str | None) -> str:
    """As rows hold it: empty for an App without a name."""
    name = given_name(app)
    return "" if name is None else check_id(name, "App name")


def queue_of(app: App | str | None, workspace: Path | None) -> str:
    """The task queue that only workers with this App and workspace poll."""
    name = given_name(app)
    # Apps without a name would otherwise all share the plain queue, and take each other's calls.
    contents = _outline(app) if isinstance(app, App) and not name else ""
    return task_queue(name and check_id(name, "App name"), ascii(str(workspace)) if workspace else "", contents)


def _home(function: object) -> list[str]:
    """Where a function is defined and what is bound to it, which tells a staging project's `send` from production's."""
    if not callable(function):
        return []
    code = getattr(inspect.unwrap(layers(function)[-1]), "__code__", None)
    bound = [pair for each in partials_in(function) for pair in (*enumerate(each.args), *each.keywords.items())]
    # The repr of any other object may differ from one process to the next.
    plain = [repr(pair) for pair in bound if isinstance(pair[1], str | int | float | PurePath | UUID)]
    return [os.path.realpath(code.co_filename), code.co_qualname, *plain] if code else plain


def _outline(app: App) -> str:
    """Only what is set counts, so that a new feature of Apps does not move the queues of those without it."""
    functions = [app.policy, *(getattr(app, role) for role in _STAGES), *(agent.executor for agent in app.agents)]
    functions += [function for hook in app.hooks for function in (hook.before, hook.after)]
    parts: dict[str, object] = {
        "definition": app.definition.model_dump(mode="json", exclude_defaults=True, exclude={"app"}),
        "versions": [agent.spec.owner for agent in app.agents if agent.version],
        "tools": [[tool.spec.model_dump(exclude_defaults=True), _home(tool.function)] for tool in tools_of_app(app)],
        "servers": [outline_of(server) for server in app.servers],
        "functions": [each if isinstance(each, str) else _home(each) for each in functions if each],
        "models": {name: [each.model, each.api_base, _home(each.provider)] for name, each in app.models.items()},
    }
    return fingerprint({name: part for name, part in parts.items() if part}) if any(parts.values()) else ""


def unique(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InvalidInput(f"the App has {count} {what} named {name!r}: give each its own name")


def tools_of_app(app: App) -> list[AnyTool]:
    """Those of the App and of its agents that have no version."""
    private = (tool for agent in app.agents if not agent.version for tool in tools_of_agent(agent))
    return list(dict.fromkeys([*app.tools, *private]))
