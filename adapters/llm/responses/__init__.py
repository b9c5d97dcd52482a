"""OpenAI's Responses API, without state: the server stores nothing, and reasoning travels encrypted."""

from ..wire import Wire
from .decoder import ResponsesDecoder
from .request import ResponsesRequest

RESPONSES = Wire("responses", "/responses", ResponsesRequest, ResponsesDecoder)
