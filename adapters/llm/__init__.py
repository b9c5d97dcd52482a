"""Models: OpenAI-compatible endpoints, and the providers that authors supply."""

from .faults import ModelError
from .model import Exchange, Model
from .pool import Models, Served, started
from .request import Prompt

__all__ = ["Exchange", "Model", "ModelError", "Models", "Prompt", "Served", "started"]
