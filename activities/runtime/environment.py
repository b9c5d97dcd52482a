"""The App's code on this worker, and what that code runs with: its deps and its folders."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ...adapters.git import mark_of
from ...authoring.hooks import Hook
from ...authoring.tools import AnyTool
from ...domain.agents.specs import ToolSpec
from ...domain.errors import CannotServe
from ...domain.releases.release import Around, Release
from ...domain.tools.sandbox import Sandbox
from ...services.releases.installed import Installed
from .mission import MissionContext


@dataclass(frozen=True, kw_only=True)
class AppEnvironment:
    """A Mission's release may be older than this code. Where the code cannot serve it, these raise `CannotServe`."""

    installed: Installed
    plain_release: Release
    """That of an App with nothing but the built-in tools."""
    output: type[BaseModel] | None
    deps: object
    workspace: Path | None
    home: Path
    timezone: str
    """For a Mission whose request names none."""
    public_url: str | None
    """Where third parties reach the service."""

    def context_fields(self, mission: MissionContext) -> dict[str, Any]:
        """What every `ctx` that an author's function gets has in common."""
        row, context = mission.row, copy.deepcopy(mission.pinned.request.context)
        whose = {"org": row.org, "user": row.user_id, "mission": row.id, "trial": row.trial}
        return whose | {"context": context, "deps": self.deps}

    def is_plain(self, mission: MissionContext) -> bool:
        """Whether the Mission runs with no App."""
        return mission.row.release == self.plain_release.hash

    def policy(self, mission: MissionContext) -> Callable[..., object] | None:
        """A policy is code, so a new one reaches a live Mission. Only a Mission with no App is left alone."""
        self.installed.check_guards(mission.pinned.release)
        return None if self.is_plain(mission) else self.installed.app.policy

    def sandbox(self, mission: MissionContext) -> Sandbox:
        """A deploy can narrow what a live Mission's commands reach, and cannot widen it."""
        own, recorded = self.installed.app.sandbox, mission.row.sandbox
        return own.within(Sandbox.model_validate_json(recorded)) if recorded else own

    def hooks(self, mission: MissionContext, around: Around) -> list[Hook]:
        if around not in mission.pinned.release.hooks:
            return []
        self.installed.check_guards(mission.pinned.release)
        hooks = [hook for hook in self.installed.app.hooks if hook.around == around]
        return [hook for hook in hooks if hook.in_trials] if mission.recording else hooks

    def tool(self, mission: MissionContext, spec: ToolSpec) -> AnyTool:
        tool = self.installed.tool(spec)
        self.check_workspace(mission)
        return tool

    def check_workspace(self, mission: MissionContext) -> None:
        row = mission.row
        if row.workspace and row.workspace != str(self.workspace):
            raise CannotServe("the Mission has a workspace that this worker does not: start one with that --workspace")
        if row.repository and row.repository != mark_of(Path(row.workspace or "")):
            # Each would have only the work that was done through it.
            raise CannotServe(
                "this worker's workspace is another copy of the repository in which the Mission began: "
                "start a worker that has the original, or cancel the Mission and start a new one"
            )
