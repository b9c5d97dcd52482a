"""One profile's model: a call to it, on the wire that its endpoint speaks."""

import asyncio
import re
from collections import deque
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from ...authoring.models import DEFAULT_PROFILE, Api, ModelProfile
from ...domain.base import JsonObject, digest
from ...domain.errors import InvalidInput
from ...domain.llm.messages import size_of
from ...domain.llm.replies import Reply, as_object, as_text
from .. import stalls
from ..config.profiles import Resolved
from .anthropic import ANTHROPIC
from .catalog import default_api, listing_of
from .chat import CHAT
from .chat.provider import OwnProvider
from .decoder import FILTERED, Decoder
from .endpoint import Endpoint
from .faults import Broken, ModelError, Refusal, Silence, Wording
from .markup import Listener, joined, opens_thinking
from .prices import Prices
from .prompt import Prompt
from .quirks import Quirks
from .request import WireRequest
from .responses import RESPONSES
from .truncation import dropped
from .window import Window, WindowSource
from .wire import Wire

_WIRES: dict[Api, Wire] = {wire.api: wire for wire in [CHAT, RESPONSES, ANTHROPIC]}
_MAX_REQUESTS = 10
_SECONDS_FOR_USAGE = 5
# A silence may last this much longer than the time-out, so that not every token has to set a timer.
_TIMER_SLACK = 0.01


@dataclass
class Exchange:
    """One try of a call, as its caller watches it."""

    headers: dict[str, str]
    listen: Listener = lambda _kind, _text: None
    """Given each piece as it arrives. The pieces of a kind add up to the reply's `text` or `thinking`, unless
    text turns out afterwards to have been reasoning or a tool call."""
    has_finished: Callable[[], bool] = lambda: False
    """Set by the model: whether all that can still come is the usage."""
    api: Api = "chat"
    """Set by the model: the wire of the request that it sent last."""
    options: JsonObject = field(default_factory=JsonObject)
    """Set by the model: every field of that request, but for the messages and the tools."""
    changes: list[str] = field(default_factory=list[str])
    """Set by the model: how the messages of that request differ from the prompt's. They seldom do."""


class _UseResponses(Exception):
    """A chat endpoint has said that the request belongs on its Responses API."""


class Model:
    """The model of one profile. `profile` is whole: it has a `model`, and a `provider` or an `api_base`."""

    def __init__(self, name: str, profile: ModelProfile) -> None:
        self.profile_name, self.profile = name, profile
        self.name = profile.model or ""
        key = profile.api_key.get_secret_value() if profile.api_key else ""
        self._wire = _WIRES[profile.api or default_api(profile)]
        self._server = server = OwnProvider(profile.provider) if profile.provider else Endpoint(profile, self.api)
        self.place = server.place
        self.endpoint = digest(f"{self.place if profile.provider else profile.api_base}\n{self.name}\n{key}")[:16]
        # Without the key, since reasoning outlives the rotation of one.
        self._source = digest(f"{self.place}\n{self.name}")[:16]
        self._wording = Wording(self.place, self._to_check, key, profile.options)
        listing = listing_of(profile)
        self.prices = Prices(profile, listing)
        self._window = Window(server if isinstance(server, Endpoint) else None, profile, listing)
        self._quirks = Quirks()
        # A hosted provider parses the reasoning itself.
        self._opens_thinking = not listing and opens_thinking(self.name, profile.options)
        self._sent: deque[int] = deque(maxlen=512)
        """Hashes of the latest prompts and of their first messages, which the server may have cached."""

    @property
    def api(self) -> Api:
        return self._wire.api

    def setting(self, field: str) -> str:
        """What a message calls one of the profile's fields."""
        profile = self.profile
        if field == "api_key" and isinstance(profile, Resolved) and profile.key_variable:
            return profile.key_variable
        inherited = field in profile.from_settings if isinstance(profile, Resolved) else field != "provider"
        if self.profile_name == DEFAULT_PROFILE and inherited:
            return f"LLM_{field.upper()}"
        return f"{field} of the model profile {self.profile_name!r}"

    def _to_check(self, field: str) -> str:
        return self.setting("provider" if self.profile.provider and field in ("api_base", "api_key", "api") else field)

    async def window(self) -> int:
        """The window in tokens, for which the server is asked if need be. This never raises."""
        return await self._window.get()

    @property
    def has_one_slot(self) -> bool:
        """Whether its server, once asked for the `window`, is taken to queue a second call behind the first."""
        return self._window.has_one_slot and not self.profile.max_concurrency

    def window_with_source(self) -> tuple[int, WindowSource]:
        return self._window.with_source()

    def output_cap(self, window: int) -> int:
        """The tokens of the window that are kept for the reply."""
        cap = self._window.output_cap(window)
        return min(cap, self._quirks.largest_cap or cap)

    async def close(self) -> None:
        await self._server.close()

    async def complete(self, prompt: Prompt, exchange: Exchange) -> Reply:
        """Raises `ModelError`."""
        try:
            return await self._complete(self._wire, self._quirks, prompt, exchange)
        except _UseResponses as advice:
            return await self._switch_to_responses(str(advice), prompt, exchange)

    async def _switch_to_responses(self, advice: str, prompt: Prompt, exchange: Exchange) -> Reply:
        wire, quirks = _WIRES["responses"], Quirks()
        try:
            reply = await self._complete(wire, quirks, prompt, exchange)
        except ModelError as error:
            if error.status not in (404, 405):
                raise
            message = (
                f"the model at {self.place} needs the Responses API ({self._wording.safe(advice)}), which is not at "
                f"that address: change {self.setting('api_base')}. On Azure, use the one that ends in /openai/v1"
            )
            raise ModelError("setting", message, status=error.status) from None
        self._wire, self._quirks = wire, quirks
        return reply

    async def _complete(self, wire: Wire, quirks: Quirks, prompt: Prompt, exchange: Exchange) -> Reply:
        """A request that is refused over an optional part is sent again without it."""
        cap = self.output_cap(await self._window.get(again=False))
        cap = min(cap, prompt.max_output_tokens or cap)
        request = wire.request(self.name, prompt, cap, self.profile.options | prompt.options, quirks, self._source)
        tools = {as_text(each.get("name")): as_object(each.get("parameters")) for each in prompt.functions}
        unexplained: ModelError | None = None
        left = _MAX_REQUESTS
        while True:
            left -= 1
            body = await request.body()
            exchange.api, exchange.options, exchange.changes = wire.api, request.options(), list(request.changes)
            decoder = wire.decoder(tools, exchange.listen, opens_thinking=self._opens_thinking, source=self._source)
            exchange.has_finished = decoder.has_finished
            estimate = size_of(request.messages, prompt.tools)
            try:
                await self._receive(wire, body, exchange.headers, decoder)
                reply = request.noted(decoder.reply(estimate, request.cap))
            except InvalidInput as error:
                unread = Broken("outage", f"sent what cannot be read ({error})")
                raise self._broken(unread, request, decoder, estimate) from None
            except Broken as broken:
                raise self._broken(broken, request, decoder, estimate) from None
            except Refusal as refusal:
                if refusal.points_to_responses and self._may_switch(wire) and not decoder.size:
                    raise _UseResponses(refusal.said) from None
                if not decoder.size and (plainer := _without_refused_options(prompt, refusal)):
                    return await self._complete(wire, quirks, plainer, exchange)
                error = self._wording.of_refusal(refusal, wire.api)
                gives_way = self._gives_way(request, refusal, error)
                # Once the listener has heard a part of one reply, another must be a try of its own.
                if decoder.size or (refusal.quotes_the_model and not gives_way):
                    error.spent = Reply(**decoder.usage(estimate))
                    raise error from None
                if not gives_way or not left:
                    # After a guess, the refusal of the request as it should be is the one that tells more.
                    raise (unexplained if unexplained and error.fault == "request" else error) from None
                unexplained = unexplained or (error if request.is_guessing else None)
            else:
                request.got_through()
                self._window.note_answer()
                self._opens_thinking &= not decoder.has_own_thinking
                return self._judged(prompt, reply, decoder)

    def _may_switch(self, wire: Wire) -> bool:
        return wire.api == "chat" and not (self.profile.api or self.profile.provider)

    def _broken(self, broken: Broken, request: WireRequest, decoder: Decoder, estimate: int) -> ModelError:
        if broken.check:
            self._window.doubt()
        self._sent.append(_hash(request.prompt, len(request.prompt.messages)))
        error = self._wording.of_broken(broken)
        if isinstance(broken, Silence):
            # Nobody knows how much it thought, so the budget is charged the most that it can have.
            error.spent = Reply(input_tokens=estimate, output_tokens=request.cap, estimated=True)
        elif decoder.size:
            error.spent = Reply(**decoder.usage(estimate))
        return error

    def _gives_way(self, request: WireRequest, refusal: Refusal, error: ModelError) -> bool:
        if error.fault == "overflow":
            self._window.learn(refusal.window)
        if error.fault not in ("credit", "filtered") and request.fewer_images(refusal):
            return True
        if error.fault in ("overflow", "request") and request.lower_cap(refusal):
            return True
        return error.fault in ("request", "outage") and request.leave_out(refusal)

    async def _receive(self, wire: Wire, body: str, headers: dict[str, str], decoder: Decoder) -> None:
        seconds, loop = self.profile.timeout, asyncio.get_running_loop()
        has_begun, put_off = False, 0.0
        try:
            async with (
                stalls.timeout(seconds) as silence,
                aclosing(self._server.events(wire.path, body, headers)) as events,
            ):
                async for event in events:
                    before = (decoder.size, decoder.finish_reason)
                    decoder.add(event)
                    if decoder.is_full:
                        return
                    has_begun = True
                    if before != (decoder.size, decoder.finish_reason):
                        now = loop.time()
                        if decoder.finish_reason and not before[1]:
                            silence.reschedule(now + min(seconds, _SECONDS_FOR_USAGE))
                            put_off = 0.0
                        elif now > put_off:
                            put_off = now + seconds * _TIMER_SLACK
                            silence.reschedule(put_off + seconds)
        except (TimeoutError, Broken) as error:
            # All that can be missing after the finish reason is the usage.
            if decoder.finish_reason:
                return
            if isinstance(error, Broken):
                raise
            if has_begun:
                raise Silence("outage", f"wrote nothing for {seconds:g} s", check=("timeout",)) from None
            raise Silence("setting", "does not answer", check=("api_base", "timeout")) from None
        if not decoder.has_finished():
            raise Broken("outage", "broke off its reply before the finish reason")

    def _judged(self, prompt: Prompt, reply: Reply, decoder: Decoder) -> Reply:
        reword = f"reword the request, or change {self.setting('model')}"
        if decoder.refusal:
            cause = f'refused to answer ("{self._wording.safe(joined(decoder.refusal))}"): {reword}'
        elif reply.finish_reason == FILTERED:
            cause = f"had its reply stopped by a content filter: {reword}"
        elif cause := self._lost_prompt(prompt, reply):
            self._window.doubt()
        elif decoder.written_for and prompt.tools and not self.profile.tool_call_parser:
            cause = (
                f"wrote a tool call as text: set {self.setting('tool_call_parser')} to {decoder.written_for}, "
                "or start the server with a tool-call parser of its own"
            )
            if not decoder.wrote_tags:
                return reply.model_copy(update={"unparsed": f"the model at {self.place} {cause}", "calls": ()})
        else:
            return reply
        return reply.model_copy(update={"distrust": f"the model at {self.place} {cause}", "calls": ()})

    def _lost_prompt(self, prompt: Prompt, reply: Reply) -> str | None:
        starts = {count: _hash(prompt, count) for count in (1, len(prompt.messages))}
        # It errs on the high side, since servers differ in whether their count includes the cache's.
        counted = reply.input_tokens + (reply.cached_tokens or 0) + reply.cache_write_tokens
        cached_up_to = [count for count, start in starts.items() if start in self._sent]
        fewest = dropped(prompt.messages, counted, cached_up_to, self._window.reported)
        if fewest is None:
            self._sent.extend(starts.values())
            return None
        return (
            f"read {reply.input_tokens:,} tokens of a prompt that has at least {fewest:,}, so its server truncated "
            "the prompt: give the server a larger window (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx), or set "
            f"{self.setting('context_window')} to the one it has"
        )


def _without_refused_options(prompt: Prompt, refusal: Refusal) -> Prompt | None:
    """None if the refusal names none of the prompt's options. Anthropic calls `stop` `stop_sequences`."""
    named = [name for name in prompt.options if re.search(rf"\b{name}(_sequences)?\b", refusal.words)]
    if not named or refusal.status not in (400, 422):
        return None
    return replace(prompt, options={name: value for name, value in prompt.options.items() if name not in named})


def _hash(prompt: Prompt, count: int) -> int:
    return hash(tuple(message.text for message in prompt.messages[:count]))
