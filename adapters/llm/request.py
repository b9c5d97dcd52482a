"""The request for a prompt, and how it gives way to a server that refuses a part of it."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from ...domain import reasoning
from ...domain.base import JsonObject, fingerprint, to_json
from ...domain.replies import as_object, as_objects, as_text
from ...domain.text_calls import Tools
from .faults import Refusal

_CAPS = ("max_tokens", "max_completion_tokens")
_NEED_TOOLS = ("tool_choice", "parallel_tool_calls")
_MEMORY_SECONDS = 900
_SMALLEST_CAP = 256

_UNSUPPORTED = re.compile(
    r"unsupported|n[o']t (be )?(support|permit|allow|implement|avail)|unknown|unrecogni|unexpected|unavail|verified",
    re.IGNORECASE,
)
_ABOUT_SCHEMA = re.compile(r"response_format|json.schema|grammar|structured output", re.IGNORECASE)
_INSISTS = re.compile(r"must be passed back|is missing|missing .?reasoning_content", re.IGNORECASE)
_LARGEST_CAP = re.compile(r"(?:at most|less than or equal to|<=|\[1,|tokens: \d+ >) ?[`'\"]?(\d{2,9})\b")


@dataclass(frozen=True)
class Prompt:
    """Messages are JSON already, so a long transcript is not walked and encoded again on every turn."""

    messages: Sequence[str]
    tools: str | None = None
    schema: JsonObject | None = None

    def body(self) -> str:
        return f'"messages":[{",".join(self.messages)}]' + (f',"tools":{self.tools}' if self.tools else "")


@lru_cache(maxsize=16)
def offered(tools: str | None) -> Tools:
    functions = (as_object(each.get("function")) for each in as_objects(json.loads(tools or "[]")))
    return {as_text(function.get("name")): as_object(function.get("parameters")) for function in functions}


@dataclass
class Habits:
    """What one server has refused. It is forgotten after a while, as servers are upgraded and gateways reroute."""

    largest_cap: int | None = None
    _refused: dict[str, tuple[int, float]] = field(default_factory=dict[str, tuple[int, float]])

    def _doubt(self, part: str) -> int:
        doubt, since = self._refused.get(part, (0, 0.0))
        return doubt if time.monotonic() - since < _MEMORY_SECONDS else 0

    def refuses(self, part: str) -> bool:
        return self._doubt(part) > 1

    def learn(self, left_out: dict[str, bool]) -> None:
        """From a request that got through. A part that was only guessed at counts the second time running."""
        noted = {part: (2 if sure else self._doubt(part) + 1, time.monotonic()) for part, sure in left_out.items()}
        kept = {part: entry for part, entry in self._refused.items() if self.refuses(part)}
        self._refused = kept | noted


class Request:
    """`own` are the profile's options, which are never left out."""

    def __init__(self, model: str, prompt: Prompt, cap: int, own: JsonObject, habits: Habits) -> None:
        self.prompt, self.cap = prompt, cap
        self.changes: list[str] = []
        self.is_guessing = False
        self._model, self._habits = model, habits
        self._own = {name: value for name, value in own.items() if prompt.tools or name not in _NEED_TOOLS}
        self._left_out: dict[str, bool] = {}
        # A server may take one schema and refuse another.
        self._schema = f"response_format {fingerprint(prompt.schema)}"
        self._largest_cap: int | None = None
        self._strip(frozenset(name for name in reasoning.FIELDS if habits.refuses(name)))
        self._amend(reasoning.with_signed_ids(self.prompt.messages), "signed calls have the ids that the server gave")

    def _sends(self, part: str) -> bool:
        return part not in self._left_out and not self._habits.refuses(part)

    def options(self) -> JsonObject:
        # Some servers refuse one spelling of the cap and others ignore the other, so both go until one is refused.
        caps = [name for name in _CAPS if self._sends(name)] or [name for name in _CAPS if name not in self._left_out]
        options: JsonObject = {"model": self._model, **dict.fromkeys(caps, self.cap)}
        if self._own.get("stream", self._sends("stream")):
            options["stream"] = True
            if self._sends("stream_options"):
                options["stream_options"] = {"include_usage": True}
        if self.prompt.schema and self._sends(self._schema):
            schema: JsonObject = {"name": "reply", "schema": self.prompt.schema}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options | self._own

    def body(self) -> str:
        return f"{to_json(self.options())[:-1]},{self.prompt.body()}}}"

    def got_through(self) -> None:
        self._habits.learn(self._left_out)
        self._habits.largest_cap = self._largest_cap or self._habits.largest_cap

    def lower_cap(self, refusal: Refusal) -> bool:
        """Give way if it is the cap that is too much: for the model, or for what the prompt leaves of the window."""
        largest = _LARGEST_CAP.search(refusal.words) if any(name in refusal.words for name in _CAPS) else None
        if largest and int(largest[1]) < self.cap and not refusal.prompt_tokens:
            self.cap = self._largest_cap = int(largest[1])
            return True
        if not (refusal.is_overflow and refusal.window):
            return False
        room = refusal.window - refusal.prompt_tokens if refusal.prompt_tokens else refusal.window // 4
        if not refusal.prompt_tokens and self.cap < refusal.window:
            return False
        if "at least" in refusal.words:
            # vLLM stops counting at the first token too many.
            room = min(room, self.cap // 2)
        if fits := _SMALLEST_CAP <= room < self.cap:
            self.cap = room
        return fits

    def leave_out(self, refusal: Refusal) -> bool:
        """Give way on the optional part that a refusal names, or else is most likely about."""
        words, sent = refusal.words, self.options().keys() - self._own.keys() - {"model"}
        about_schema = "response_format" in sent and bool(_ABOUT_SCHEMA.search(words))
        if refusal.status not in (400, 422) and not (about_schema and refusal.status in (500, 501)):
            return False
        sure = bool(_UNSUPPORTED.search(words))
        if _INSISTS.search(words) and (field := re.search("reasoning_content|thought_signature", words)):
            name = field[0].replace("thought_signature", "extra_content")
            messages = [reasoning.with_stand_in(message, name) for message in self.prompt.messages]
            return self._amend(messages, f"a stand-in for {name} was added to calls that had none")
        fields = frozenset(name for name in reasoning.FIELDS if re.search(rf"\b{name}\b", words))
        if self._strip(fields):
            self._left_out |= dict.fromkeys(fields if sure else (), True)
            return True
        named = sorted((found.start(), name) for name in sent if (found := re.search(rf"\b{name}(ing)?\b", words)))
        if about_schema:
            self._left_out[self._schema] = sure or "invalid schema" in words.lower()
        elif named and named[0][1] in _CAPS and any(name in self._left_out for name in _CAPS):
            return False
        elif named:
            self._left_out[named[0][1]] = sure
        else:
            self.is_guessing = True
            if "response_format" not in sent:
                return self._strip(frozenset(reasoning.FIELDS))
            self._left_out[self._schema] = False
        return True

    def _strip(self, fields: frozenset[str]) -> bool:
        return bool(fields) and self._amend(
            [reasoning.without(message, fields) for message in self.prompt.messages],
            f"left out of the messages, as the server refuses them: {', '.join(sorted(fields))}",
        )

    def _amend(self, messages: list[str], change: str) -> bool:
        if change in self.changes or messages == list(self.prompt.messages):
            return False
        self.prompt = Prompt(messages, self.prompt.tools, self.prompt.schema)
        self.changes.append(change)
        return True
