"""Anthropic's Messages API."""

from ..wire import Wire
from .decoder import AnthropicDecoder
from .request import AnthropicRequest

ANTHROPIC = Wire("anthropic", "/v1/messages", AnthropicRequest, AnthropicDecoder)
