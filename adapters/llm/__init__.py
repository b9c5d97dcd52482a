"""Models: their endpoints, the wires that those speak, and the providers that authors supply."""

from .faults import ModelError
from .model import Exchange, Model
from .pool import Models, Served, started
from .prompt import Prompt

__all__ = ["Exchange", "Model", "ModelError", "Models", "Prompt", "Served", "started"]
