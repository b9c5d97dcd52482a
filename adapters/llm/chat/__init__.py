"""OpenAI's chat completions, which most servers speak, and which an author's `provider=` function is given."""

from ..wire import Wire
from .decoder import ChatDecoder
from .request import ChatRequest

CHAT = Wire("chat", "/chat/completions", ChatRequest, ChatDecoder)
