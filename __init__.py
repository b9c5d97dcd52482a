"""Perdure: a durable agent runtime on Temporal."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .adapters.settings import Settings
    from .authoring.agents import Agent
    from .authoring.app import App
    from .authoring.context import ToolContext
    from .authoring.executors import AgentContext
    from .authoring.folders import discover
    from .authoring.hooks import Hook
    from .authoring.mcp import McpServer
    from .authoring.media import Media
    from .authoring.models import ModelProfile
    from .authoring.stages import StageContext
    from .authoring.tools import Tool, tool
    from .client import Client, Conversation, MissionHandle, run
    from .domain.agents import Reflection
    from .domain.artifacts import Artifact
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
    from .domain.experience import Risk
    from .domain.interactions import Expiry, Oversight
    from .domain.plan import Plan, Task
    from .domain.release import Limits
    from .domain.review import Leases, Review
    from .domain.routes import CustomRoute
    from .domain.skills import Skill
    from .domain.verdicts import Decision, Route, Verdict
    from .domain.view import Event, Interaction, Mission, Receipt
    from .toolkit.aggregation import concatenate
    from .toolkit.commands import command_tool
    from .toolkit.stages import single_task
    from .worker import Worker

# Each name is imported on first use, so that `perdure --help` does not wait for Temporal and OpenAI.
_HOMES = {
    "adapters.settings": ["Settings"],
    "authoring.agents": ["Agent"],
    "authoring.app": ["App"],
    "authoring.context": ["ToolContext"],
    "authoring.executors": ["AgentContext"],
    "authoring.folders": ["discover"],
    "authoring.hooks": ["Hook"],
    "authoring.mcp": ["McpServer"],
    "authoring.media": ["Media"],
    "authoring.models": ["ModelProfile"],
    "authoring.stages": ["StageContext"],
    "authoring.tools": ["Tool", "tool"],
    "client": ["Client", "Conversation", "MissionHandle", "run"],
    "domain.agents": ["Reflection"],
    "domain.artifacts": ["Artifact"],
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
    "domain.experience": ["Risk"],
    "domain.interactions": ["Expiry", "Oversight"],
    "domain.plan": ["Plan", "Task"],
    "domain.release": ["Limits"],
    "domain.review": ["Leases", "Review"],
    "domain.routes": ["CustomRoute"],
    "domain.skills": ["Skill"],
    "domain.verdicts": ["Decision", "Route", "Verdict"],
    "domain.view": ["Event", "Interaction", "Mission", "Receipt"],
    "toolkit.aggregation": ["concatenate"],
    "toolkit.commands": ["command_tool"],
    "toolkit.stages": ["single_task"],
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
    "Settings",
    "SettingsError",
    "Skill",
    "StageContext",
    "Task",
    "Tool",
    "ToolContext",
    "ToolError",
    "Unavailable",
    "Verdict",
    "Worker",
    "command_tool",
    "concatenate",
    "discover",
    "run",
    "single_task",
    "tool",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
