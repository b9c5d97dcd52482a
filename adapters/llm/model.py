"""A model behind an OpenAI-compatible endpoint, or behind an author's provider."""

import asyncio
from collections import deque
from contextlib import aclosing
from dataclasses import dataclass, field

from ...authoring.models import DEFAULT_PROFILE, ModelProfile
from ...domain.assembler import Assembler
from ...domain.base import JsonObject, digest
from ...domain.errors import InvalidInput
from ...domain.markup import Listener
from ...domain.replies import Reply, as_objects
from ...domain.truncation import dropped
from ..profiles import Resolved
from .endpoint import Endpoint
from .faults import Broken, ModelError, Refusal, Wording, error_in
from .provider import OwnProvider
from .request import Habits, Prompt, Request, offered
from .window import Window

OPENAI = "https://api.openai.com/v1"

_MAX_OUTPUT_TOKENS = 16_384
_MAX_REQUESTS = 10
_SECONDS_FOR_USAGE = 5


@dataclass
class Exchange:
    """One try of a call, as its caller watches it."""

    headers: dict[str, str]
    listen: Listener = lambda _kind, _text: None
    """Given each piece as it arrives. The pieces of a kind add up to the reply's `text` or `thinking`, unless
    text turns out afterwards to have been reasoning or a tool call."""
    options: JsonObject = field(default_factory=JsonObject)
    """Set by the model: every field of the request that it sent last, but for the messages and the tools."""
    changes: list[str] = field(default_factory=list[str])
    """Set by the model: how the messages of that request differ from the prompt's. They seldom do."""


class Model:
    """The model of one profile. `profile` is whole: it has a `model`, and a `provider` or an `api_base`."""

    def __init__(self, name: str, profile: ModelProfile) -> None:
        self.profile_name, self.profile = name, profile
        self.name = profile.model or ""
        base = profile.api_base or OPENAI
        key = profile.api_key.get_secret_value() if profile.api_key else ""
        self._source = source = OwnProvider(profile.provider) if profile.provider else Endpoint(base, key)
        self.place = source.place
        self.endpoint = digest(f"{self.place if profile.provider else base}\n{self.name}\n{key}")[:16]
        self._wording = Wording(self.place, self._to_check, key, profile.options)
        self._window = Window(source if isinstance(source, Endpoint) else None, self.name, profile.context_window)
        self._habits = Habits()
        self._sent: deque[int] = deque(maxlen=512)
        """Hashes of the latest prompts and of their first messages, which the server may have cached."""

    def setting(self, field: str) -> str:
        """What a message calls one of the profile's fields."""
        profile = self.profile
        inherited = field in profile.from_settings if isinstance(profile, Resolved) else field != "provider"
        if self.profile_name == DEFAULT_PROFILE and inherited:
            return f"LLM_{field.upper()}"
        return f"{field} of the model profile {self.profile_name!r}"

    def _to_check(self, field: str) -> str:
        return self.setting("provider" if self.profile.provider and field in ("api_base", "api_key") else field)

    async def window(self) -> int:
        """The window in tokens: the smaller of the profile's and the server's. This never raises."""
        return await self._window.get()

    def output_cap(self, window: int) -> int:
        """The tokens of the window that are kept for the reply."""
        wanted = self.profile.max_output_tokens or min(_MAX_OUTPUT_TOKENS, window // 4)
        return min(filter(None, (wanted, window * 3 // 4, self._window.largest_output, self._habits.largest_cap)))

    async def close(self) -> None:
        await self._source.close()

    async def complete(self, prompt: Prompt, exchange: Exchange) -> Reply:
        """Raises `ModelError`. A request that is refused over an optional part is sent again without it."""
        cap = self.output_cap(await self._window.get(again=False))
        request = Request(self.name, prompt, cap, self.profile.options, self._habits)
        unexplained: ModelError | None = None
        left = _MAX_REQUESTS
        while True:
            left -= 1
            exchange.options, exchange.changes = request.options(), list(request.changes)
            assembler, body = Assembler(offered(prompt.tools), exchange.listen), request.body()
            try:
                await self._receive(body, exchange.headers, assembler)
                reply = assembler.reply(len(body), request.cap)
            except InvalidInput as error:
                unread = self._wording.of_broken(Broken("outage", f"sent what cannot be read ({error})"))
                raise _charged(unread, assembler, body) from None
            except Broken as broken:
                if broken.check:
                    self._window.doubt()
                self._sent.append(hash(tuple(prompt.messages)))
                raise _charged(self._wording.of_broken(broken), assembler, body) from None
            except Refusal as refusal:
                error = self._wording.of_refusal(refusal)
                gives_way = self._gives_way(request, refusal, error)
                # Once the listener has heard a part of one reply, another must be a try of its own.
                if assembler.size or (refusal.quotes_the_model and not gives_way):
                    error.spent = Reply(**assembler.usage(len(body)))
                    raise error from None
                if not gives_way or not left:
                    # After a guess, the refusal of the request as it should be is the one that tells more.
                    raise (unexplained if unexplained and error.fault == "request" else error) from None
                unexplained = unexplained or (error if request.is_guessing else None)
            else:
                request.got_through()
                self._window.note_answer()
                return self._judged(prompt, reply, assembler)

    def _gives_way(self, request: Request, refusal: Refusal, error: ModelError) -> bool:
        if error.fault == "overflow":
            self._window.learn(refusal.window)
        if error.fault in ("overflow", "request") and request.lower_cap(refusal):
            return True
        return error.fault in ("request", "outage") and request.leave_out(refusal)

    async def _receive(self, body: str, headers: dict[str, str], assembler: Assembler) -> None:
        seconds, loop = self.profile.timeout, asyncio.get_running_loop()
        has_begun = is_whole = False
        try:
            async with asyncio.timeout(seconds) as silence, aclosing(self._source.chunks(body, headers)) as chunks:
                async for chunk in chunks:
                    if refusal := error_in(chunk):
                        raise refusal
                    before = (assembler.size, assembler.finish_reason)
                    assembler.add(chunk)
                    if assembler.is_full:
                        return
                    has_begun = True
                    is_whole |= any(c.get("message") and "delta" not in c for c in as_objects(chunk.get("choices")))
                    if before != (assembler.size, assembler.finish_reason):
                        ended = assembler.finish_reason and not before[1]
                        silence.reschedule(loop.time() + (min(seconds, _SECONDS_FOR_USAGE) if ended else seconds))
        except (TimeoutError, Broken) as error:
            # All that can be missing after the finish reason is the usage.
            if assembler.finish_reason:
                return
            if isinstance(error, Broken):
                raise
            if has_begun:
                raise Broken("outage", f"wrote nothing for {seconds:g} s", check=("timeout",)) from None
            raise Broken("setting", "does not answer", check=("api_base", "timeout")) from None
        if not (assembler.finish_reason or is_whole):
            raise Broken("outage", "broke off its reply before the finish reason")

    def _judged(self, prompt: Prompt, reply: Reply, assembler: Assembler) -> Reply:
        if cause := self._lost_prompt(prompt, reply, assembler.counted_apart):
            self._window.doubt()
        elif assembler.written_for and prompt.tools and not self.profile.tool_call_parser:
            cause = (
                f"wrote a tool call as text: set {self.setting('tool_call_parser')} to {assembler.written_for}, "
                "or start the server with a tool-call parser of its own"
            )
        elif reply.finish_reason == "content_filter":
            cause = f"had its reply stopped by a content filter: reword the request, or change {self.setting('model')}"
        else:
            return reply
        return reply.model_copy(update={"distrust": f"the model at {self.place} {cause}", "calls": ()})

    def _lost_prompt(self, prompt: Prompt, reply: Reply, counted_apart: int) -> str | None:
        messages = prompt.messages
        starts = {count: hash(tuple(messages[:count])) for count in (1, len(messages))}
        counted = reply.input_tokens + max(reply.cached_tokens or 0, counted_apart)
        cached_up_to = [count for count, start in starts.items() if start in self._sent]
        fewest = dropped(messages, counted, cached_up_to, self._window.reported)
        if fewest is None:
            self._sent.extend(starts.values())
            return None
        return (
            f"read {reply.input_tokens:,} tokens of a prompt that has at least {fewest:,}, so its server truncated "
            "the prompt: give the server a larger window (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx), or set "
            f"{self.setting('context_window')} to the one it has"
        )


def _charged(error: ModelError, assembler: Assembler, body: str) -> ModelError:
    if assembler.size:
        error.spent = Reply(**assembler.usage(len(body)))
    return error
