"""A model's window, as far as its server tells."""

import asyncio
import re
from urllib.parse import quote

from pydantic import JsonValue

from ...domain.base import JsonObject
from ...domain.replies import as_count, as_object, as_objects, as_text
from .endpoint import Endpoint

DEFAULT_WINDOW = 32_768

_ASKING_SECONDS = 4
_SMALLEST = 256


def _smallest(*sizes: JsonValue) -> int:
    return min((count for size in sizes if (count := as_count(size))), default=0)


class Window:
    def __init__(self, endpoint: Endpoint | None, model: str, configured: int | None) -> None:
        self.largest_output: int | None = None
        self._endpoint, self._model, self._configured = endpoint, model, configured
        self.reported = self._learned = self._times_asked = 0
        self._is_settled = self._is_up = False
        self._asking = asyncio.Lock()

    @property
    def known(self) -> int:
        return _smallest(self._configured, self.reported, self._learned) or DEFAULT_WINDOW

    async def get(self, *, again: bool = True) -> int:
        """`again` asks a server that could not tell before."""
        asked = self._times_asked
        if self._endpoint and not self._is_settled and (again or not asked):
            async with self._asking:
                if asked == self._times_asked:
                    await self._ask(self._endpoint)
                    self._times_asked += 1
        return self.known

    def learn(self, window: int) -> None:
        """From an overflow."""
        if window >= _SMALLEST:
            self._learned = window

    def note_answer(self) -> None:
        self._is_up = True

    def doubt(self) -> None:
        """The server may come back with another window."""
        self._is_settled = self._is_up = False

    async def _ask(self, endpoint: Endpoint) -> None:
        try:
            async with asyncio.timeout(_ASKING_SECONDS):
                window = await self._listed(endpoint) or await self._props(endpoint) or await self._ollama(endpoint)
        except (ConnectionError, TimeoutError):
            # A server that answers calls and still not this never will.
            self._is_settled = self._is_up
            return
        self._is_settled = True
        if window >= _SMALLEST and window != self.reported:
            self.reported, self._learned = window, 0

    def _entry(self, entries: list[JsonObject], key: str) -> JsonObject:
        names = (self._model.lower(), f"{self._model.lower()}:latest")
        return as_object(next((entry for entry in entries if as_text(entry.get(key)).lower() in names), None))

    async def _listed(self, endpoint: Endpoint) -> int:
        """vLLM and OpenRouter."""
        entries = as_objects((await endpoint.ask("models")).get("data"))
        # OpenRouter lists a model without the suffixes that only choose its route, such as `:nitro`.
        plain = (entry for entry in entries if entry.get("id") == self._model.rpartition(":")[0])
        entry = self._entry(entries, "id") or as_object(next(plain, None))
        provider = as_object(entry.get("top_provider"))
        self.largest_output = as_count(provider.get("max_completion_tokens")) or None
        sizes = [entry.get(key) for key in ("max_model_len", "context_length", "context_window")]
        return _smallest(*sizes, provider.get("context_length"))

    async def _props(self, endpoint: Endpoint) -> int:
        """llama.cpp gives the window of one slot. As a router of several models, it must be told which."""
        props = await endpoint.ask("/props")
        if props.get("role") == "router":
            props = await endpoint.ask(f"/props?model={quote(self._model, safe='')}")
        return as_count(as_object(props.get("default_generation_settings")).get("n_ctx"))

    async def _ollama(self, endpoint: Endpoint) -> int:
        """Ollama settles a window when it loads the model, mostly far below what the model was trained for."""
        running = await endpoint.ask("/api/ps")
        if "models" not in running:
            return 0
        if not self._entry(as_objects(running["models"]), "name"):
            shown = await endpoint.ask("/api/show", {"model": self._model})
            if fixed := re.search(r"^num_ctx +(\d{1,9})$", as_text(shown.get("parameters")), re.MULTILINE):
                trained = (n for key, n in as_object(shown.get("model_info")).items() if key.endswith("context_length"))
                return _smallest(int(fixed[1]), *trained)
            # With no prompt this only loads the model, as the first call is about to.
            await endpoint.ask("/api/generate", {"model": self._model})
            running = await endpoint.ask("/api/ps")
        return as_count(self._entry(as_objects(running.get("models")), "name").get("context_length"))
