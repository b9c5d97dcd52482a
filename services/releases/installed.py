"""An App as it is installed here: the release that it makes, and which other releases its code can serve."""

from collections.abc import Iterable, Sequence
from contextlib import AsyncExitStack
from difflib import get_close_matches

from ...adapters.config.settings import Settings
from ...authoring.agents import Agent, tools_of_agent
from ...authoring.app import App, tools_of_app, unique
from ...authoring.tools import AnyTool
from ...domain.agents.specs import AgentSpec, AgentVersion, ToolSpec
from ...domain.agents.toolset import RESERVED
from ...domain.errors import CannotServe, InvalidInput
from ...domain.releases.release import Release
from ...domain.releases.schema_compat import incompatibility
from ...toolkit.artifacts import read_artifact, save_artifact
from ...toolkit.asking import ask_user, request_plan, request_revision
from ...toolkit.discovery import activate_tools, read_skill, search_tools
from ...toolkit.files.tools import list_files, read_file, search_files
from ...toolkit.files.writing import edit_file, write_file
from ...toolkit.memory import confirm_memory, save_memory, search_memory, update_memory
from ...toolkit.tables.tools import describe_table, query_tables
from ...toolkit.teamwork import delegate, hand_over, post_note, read_notes

_FOR_WORKSPACE: list[AnyTool] = [
    list_files,
    read_file,
    search_files,
    write_file,
    edit_file,
    describe_table,
    query_tables,
]
_FOR_FEATURES: list[AnyTool] = [
    search_tools,
    activate_tools,
    read_skill,
    delegate,
    hand_over,
    post_note,
    read_notes,
    search_memory,
    save_memory,
    update_memory,
    confirm_memory,
    request_revision,
    request_plan,
]

REMEDY = "start a worker with the App that admitted the Mission, or move it with `perdure retry ID --current-release`"


async def install(app: App, settings: Settings, exits: AsyncExitStack) -> "Installed":
    """The App's MCP servers stay connected until `exits` closes."""
    if not app.servers:
        return Installed(app)
    from ...adapters.mcp import connect

    return Installed(app, await connect(app.servers, settings, exits))


class Installed:
    def __init__(self, app: App, remote: Sequence[AnyTool] = ()) -> None:
        self.app = app
        own = [*tools_of_app(app), *remote]
        built_in: list[AnyTool] = [*_FOR_WORKSPACE, save_artifact, read_artifact]
        if app.policy or "tool" in app.definition.hooks or any(tool.name == write_file.name for tool in own):
            # It could be a way around whatever the App checks of `write_file`, so such an App must list it.
            built_in.remove(edit_file)
        if app.oversight.questions:
            built_in.append(ask_user)
        tools = {tool.name: tool for tool in [*built_in, *own, *_FOR_FEATURES]}
        unshared = {*tools_of_app(app), *_FOR_FEATURES} - {*app.tools}
        parts = {name: getattr(app.definition, name) for name in Release.model_fields}
        parts["tools"] = tuple(
            tool.spec.model_copy(update={"needs_workspace": True}) if tool in _FOR_WORKSPACE else tool.spec
            for tool in tools.values()
        )
        parts["shared_tools"] = tuple(name for name, tool in tools.items() if tool not in unshared)
        parts["built_in_tools"] = tuple(tool.name for tool in [*built_in, *_FOR_FEATURES])
        self.release = Release(**parts)
        """Without the agents that have a version. Each Mission gets those from its channel."""
        self.versions: dict[tuple[str, str], AgentVersion] = {}
        self._tools: dict[tuple[str | None, str], AnyTool] = {(None, name): tool for name, tool in tools.items()}
        self._agents = {agent.spec.owner or agent.name: agent for agent in app.agents}
        for agent in app.agents:
            if agent.version:
                private = [tool for tool in tools_of_agent(agent) if tools.get(tool.name) is not tool]
                self._tools |= {(agent.spec.owner, tool.name): tool for tool in private}
                specs = tuple(tool.spec.model_copy(update={"owner": agent.spec.owner}) for tool in private)
                self.versions[agent.name, agent.version] = AgentVersion(agent=agent.spec, tools=specs)
        self._private = {name for owner, name in self._tools if owner}
        unique("tools", [*(tool.name for tool in own), *self._private, *RESERVED])
        self._check()

    def _check(self) -> None:
        release = self.release
        if unknown := [name for name in release.published if name not in release.shared_tools]:
            near = get_close_matches(unknown[0], release.shared_tools, 20, 0)
            raise InvalidInput(f"the App publishes the unknown tool {unknown[0]!r}: choose from {', '.join(near)}")
        for skill in release.skills:
            if missing := [name for name in skill.requires if not release.named([name])]:
                raise InvalidInput(f"the skill {skill.name!r} requires the tool {missing[0]!r}: add it to the App")
        for version in [*(AgentVersion(agent=agent) for agent in release.agents), *self.versions.values()]:
            agent = version.agent
            if unknown := self.lacks(version):
                near = get_close_matches(unknown[0], release.shared_tools, 20, 0)
                raise InvalidInput(
                    f"agent {agent.name!r} names the unknown tool {unknown[0]!r}: choose from {', '.join(near)}"
                )
            have = {*release.tools_of(agent), *(tool.name for tool in version.tools)} if agent.skills else set[str]()
            for skill in agent.skills:
                if missing := [name for name in skill.requires if name not in have]:
                    raise InvalidInput(
                        f"the skill {skill.name!r} requires the tool {missing[0]!r}: give that to agent {agent.name!r}"
                    )

    def lacks(self, version: AgentVersion) -> list[str]:
        """The tools that an agent names, and that are neither its own nor this App's."""
        private = self._private | {tool.name for tool in version.tools}
        return [
            name
            for name in version.agent.tools or ()
            if name in RESERVED or not (name in private or self.release.meant_by(name))
        ]

    def agent(self, spec: AgentSpec) -> Agent | None:
        return self._agents.get(spec.owner or spec.name)

    def tool(self, spec: ToolSpec) -> AnyTool:
        """The code behind a pinned tool."""
        if fault := self._tool_fault(spec):
            raise CannotServe(f"{fault}: {REMEDY}")
        return self._tools[spec.owner, spec.name]

    def _tool_fault(self, spec: ToolSpec) -> str | None:
        tool = self._tools.get((spec.owner, spec.name))
        if tool is None or tool.effect != spec.effect:
            has = f"has it as {tool.effect!r}" if tool else "lacks it"
        elif tool.spec.is_workflow != spec.is_workflow:
            has = f"has it as a {'workflow' if tool.spec.is_workflow else 'function'}"
        elif tool.spec.parameters != spec.parameters and (
            why := incompatibility(spec.parameters, tool.spec.parameters)
        ):
            has = f"takes other arguments for it ({why})"
        else:
            return None
        whose = f" of {spec.owner}" if spec.owner else ""
        return f"the Mission's release has the {spec.effect!r} tool {spec.name!r}{whose}, and this worker's App {has}"

    def _guard_faults(self, release: Release) -> list[str]:
        """Going on without these would allow what the author meant to stop."""
        mine = self.release
        lacking = ["a policy"] if release.policy and not mine.policy else []
        lacking += [
            f"a hook that may fail a {on}" for on, may in release.hooks.items() if may and not mine.hooks.get(on)
        ]
        return [f"the Mission's release has {what}, and this worker's App does not" for what in lacking]

    def _executor_faults(self, spec: AgentSpec | None) -> list[str]:
        if not (spec and spec.executor) or ((agent := self.agent(spec)) and agent.executor):
            return []
        return [f"the Mission's release has an executor for {spec.owner or spec.name}, and this worker's App lacks it"]

    def check_guards(self, release: Release) -> None:
        for fault in self._guard_faults(release):
            raise CannotServe(f"{fault}: {REMEDY}")

    def fault(self, release: Release, agent: AgentSpec | None, tools: Iterable[ToolSpec]) -> str | None:
        """Why this code cannot run one agent of a release, or its dynamic one, with those tools."""
        faults = [*self._guard_faults(release), *self._executor_faults(agent), *map(self._tool_fault, tools)]
        return next(filter(None, faults), None)

    def faults(self, release: Release) -> list[str]:
        """Why this code cannot serve all of a release."""
        stages = [role for role in release.stages if role not in self.release.stages]
        return [
            *(f"the Mission's release has its own {role}, and this worker's App does not" for role in stages),
            *self._guard_faults(release),
            *(fault for agent in release.agents for fault in self._executor_faults(agent)),
            *filter(None, map(self._tool_fault, release.tools)),
        ]
