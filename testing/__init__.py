"""What tests of an App need: a scripted model with its pytest fixtures, a tool's context, and a way to pass time."""

from .clock import pass_time
from .context import RecordingContext, Waited, tool_context
from .scripted import Call, Failure, ModelRequest, ScriptedModel
from .trials import assert_trial

__all__ = [
    "Call",
    "Failure",
    "ModelRequest",
    "RecordingContext",
    "ScriptedModel",
    "Waited",
    "assert_trial",
    "pass_time",
    "tool_context",
]
