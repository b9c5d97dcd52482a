"""Models: their endpoints, the wires that those speak, and the providers that authors supply."""

from .faults import ModelError
from .model import Exchange, Model
from .pool import Models, PooledModel, started
from .prompt import Prompt

__all__ = ["Exchange", "Model", "ModelError", "Models", "PooledModel", "Prompt", "started"]
