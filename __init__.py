"""Perdure: a durable agent runtime on Temporal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .adapters.config.settings import Settings
    from .adapters.web.tool import fetch_tool
    from .authoring.agents import Agent
    from .authoring.app import App
    from .authoring.context import ToolContext
    from .authoring.executors import AgentContext
    from .authoring.hooks import Hook
    from .authoring.loading.folders import discover
    from .authoring.mcp import McpServer
    from .authoring.media import Media
    from .authoring.models import ModelProfile
    from .authoring.stages import StageContext
    from .authoring.tool_functions import ToolFunction
    from .authoring.tools import Tool, tool
    from .authoring.workflow_tools import workflow_tool
    from .client import Client, Conversation, MissionHandle, run
    from .domain.agents.skills import Skill
    from .domain.agents.specs import Reflection
    from .domain.errors import (
        AuthRequired,
        Corrupted,
        Forbidden,
        InvalidInput,
        NotFound,
        PerdureError,
        Refused,
        SettingsError,
        ToolError,
        Unavailable,
    )
    from .domain.interactions.answers import Expiry, Oversight
    from .domain.memory.experience import Risk
    from .domain.missions.artifacts import Artifact
    from .domain.missions.plan import Plan, Task
    from .domain.missions.routes import CustomRoute
    from .domain.missions.shortfalls import Shortfall
    from .domain.missions.verdicts import Decision, Route, Verdict
    from .domain.missions.view import Event, Interaction, Mission, Receipt
    from .domain.releases.release import Limits
    from .domain.repositories.review import Leases, Review
    from .domain.tools.sandbox import Sandbox
    from .domain.trials.scoring import Rubric
    from .domain.trials.thresholds import Thresholds
    from .domain.trials.view import MissionRun, TrialReport
    from .toolkit.commands import command_tool
    from .toolkit.files.writing import edit_file
    from .toolkit.stages.aggregation import concatenate
    from .toolkit.stages.built_in import single_task
    from .toolkit.waiting import sleep, wait_for_event
    from .worker import Worker

# Each name is imported on first use, so that `perdure --help` does not wait for Temporal and OpenAI.
_HOMES = {
    "adapters.config.settings": ["Settings"],
    "adapters.web.tool": ["fetch_tool"],
    "authoring.agents": ["Agent"],
    "authoring.app": ["App"],
    "authoring.context": ["ToolContext"],
    "authoring.executors": ["AgentContext"],
    "authoring.loading.folders": ["discover"],
    "authoring.hooks": ["Hook"],
    "authoring.mcp": ["McpServer"],
    "authoring.media": ["Media"],
    "authoring.models": ["ModelProfile"],
    "authoring.stages": ["StageContext"],
    "authoring.tool_functions": ["ToolFunction"],
    "authoring.tools": ["Tool", "tool"],
    "authoring.workflow_tools": ["workflow_tool"],
    "client": ["Client", "Conversation", "MissionHandle", "run"],
    "domain.agents.specs": ["Reflection"],
    "domain.missions.artifacts": ["Artifact"],
    "domain.errors": [
        "AuthRequired",
        "Corrupted",
        "Forbidden",
        "InvalidInput",
        "NotFound",
        "PerdureError",
        "Refused",
        "SettingsError",
        "ToolError",
        "Unavailable",
    ],
    "domain.memory.experience": ["Risk"],
    "domain.interactions.answers": ["Expiry", "Oversight"],
    "domain.missions.plan": ["Plan", "Task"],
    "domain.releases.release": ["Limits"],
    "domain.repositories.review": ["Leases", "Review"],
    "domain.missions.routes": ["CustomRoute"],
    "domain.missions.shortfalls": ["Shortfall"],
    "domain.agents.skills": ["Skill"],
    "domain.missions.verdicts": ["Decision", "Route", "Verdict"],
    "domain.missions.view": ["Event", "Interaction", "Mission", "Receipt"],
    "toolkit.files.writing": ["edit_file"],
    "toolkit.stages.aggregation": ["concatenate"],
    "domain.tools.sandbox": ["Sandbox"],
    "domain.trials.scoring": ["Rubric"],
    "domain.trials.thresholds": ["Thresholds"],
    "domain.trials.view": ["MissionRun", "TrialReport"],
    "toolkit.commands": ["command_tool"],
    "toolkit.stages.built_in": ["single_task"],
    "toolkit.waiting": ["sleep", "wait_for_event"],
    "worker": ["Worker"],
}

__all__ = [
    "Agent",
    "AgentContext",
    "App",
    "Artifact",
    "AuthRequired",
    "Client",
    "Conversation",
    "Corrupted",
    "CustomRoute",
    "Decision",
    "Event",
    "Expiry",
    "Forbidden",
    "Hook",
    "Interaction",
    "InvalidInput",
    "Leases",
    "Limits",
    "McpServer",
    "Media",
    "Mission",
    "MissionHandle",
    "MissionRun",
    "ModelProfile",
    "NotFound",
    "Oversight",
    "PerdureError",
    "Plan",
    "Receipt",
    "Reflection",
    "Refused",
    "Review",
    "Risk",
    "Route",
    "Rubric",
    "Sandbox",
    "Settings",
    "SettingsError",
    "Shortfall",
    "Skill",
    "StageContext",
    "Task",
    "Thresholds",
    "Tool",
    "ToolContext",
    "ToolError",
    "ToolFunction",
    "TrialReport",
    "Unavailable",
    "Verdict",
    "Worker",
    "command_tool",
    "concatenate",
    "discover",
    "edit_file",
    "fetch_tool",
    "run",
    "single_task",
    "sleep",
    "tool",
    "wait_for_event",
    "workflow_tool",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
