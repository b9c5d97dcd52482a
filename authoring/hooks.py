"""The types of policies, which decide on each tool call, and of hooks, which observe calls."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Literal, get_args

from ..domain.errors import InvalidInput
from ..domain.releases.release import Around
from .callables import check_takes

OnError = Literal["ignore", "warn", "fail"]

POLICY_FACTS = ("ctx", "agent", "tool", "effect", "arguments", "risk")

_FACTS: dict[Around, tuple[str, ...]] = {
    "mission": ("request",),
    "agent": ("agent", "task", "attempt"),
    "model": ("operation", "model", "messages"),
    "tool": ("agent", "tool", "effect", "arguments"),
}


@dataclass(frozen=True, eq=False)
class Hook:
    """Functions, sync or async, that run before and after something. They take by name what they want to know.

    Each may take `ctx`, and an `after` also `result` and `error`, of which one is None. Around a `mission` there
    is `request`; an `agent`: `agent`, `task`, `attempt`; a `model` call: `operation`, `model`, `messages`; a
    `tool` call: `agent`, `tool`, `effect`, `arguments`.
    """

    around: Around
    """`mission`, `agent`, `model` or `tool`."""
    _: KW_ONLY
    before: Callable[..., object] | None = None
    """These run in the order of the App's hooks."""
    after: Callable[..., object] | None = None
    """These run in reverse, for each hook whose `before` got through."""
    on_error: OnError = "warn"
    """`ignore` an exception, `warn` of it in an event, or `fail` what the hook is around."""
    timeout: float = 120.0
    """Seconds after which a function counts as having failed."""
    in_trials: bool = False
    """Whether it also runs in a trial. Set this for a guard that changes nothing."""

    def __post_init__(self) -> None:
        for name, choices in (("around", tuple(_FACTS)), ("on_error", get_args(OnError))):
            if getattr(self, name) not in choices:
                raise InvalidInput(f"a hook's {name} cannot be {getattr(self, name)!r:.60}: use {', '.join(choices)}")
        if not (self.before or self.after):
            raise InvalidInput(f"the hook around {self.around!r} does nothing: give it before= or after=")
        facts = ("ctx", *_FACTS[self.around])
        check_takes(f"the hook before {self.around!r}", self.before, facts)
        check_takes(f"the hook after {self.around!r}", self.after, (*facts, "result", "error"))
