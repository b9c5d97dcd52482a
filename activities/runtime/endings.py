"""How a step ends. It returns a `StepEnding` or, from deep inside, raises `EndStep` with one.

`definition.run_step` turns either into the activity's result.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ...domain.payloads.attempt import StepResult
from ...domain.payloads.mission import StageResult
from ...domain.payloads.waits import Held


@dataclass(frozen=True)
class RunAgain:
    """What the step read is out of date, so it starts again from the top. The workflow is not told."""


@dataclass(frozen=True)
class StepFailed:
    """Trying again cannot help, so the attempt fails. If the step is a stage, the Mission does."""

    reason: str
    fatal: bool = False
    """Whether no other attempt would get through either."""
    tool_error: str = ""
    """The error of a published tool, which its caller may see."""


StepEnding = StepResult | StageResult | StepFailed | RunAgain


class EndStep(BaseException):
    """Ends the step early. It is no `Exception`, so that it passes through an author's `except Exception`."""

    def __init__(self, ending: StepEnding) -> None:
        super().__init__(ending)
        self.ending = ending


def merged(stops: Sequence[BaseException]) -> BaseException:
    """What to raise for several branches of one step: the first stop that is no wait, or else all their waits."""
    holds: list[Held] = []
    for stop in stops:
        if not (isinstance(stop, EndStep) and isinstance(stop.ending, Held)):
            return stop
        holds.append(stop.ending)
    return EndStep(Held.of(holds))


class CallFailed(EndStep, Exception):
    """Ends the step with `StepFailed`, unless a caller that can do without the call catches it. An author may too."""

    def __init__(self, reason: str, *, fatal: bool, tool_error: str = "") -> None:
        super().__init__(StepFailed(reason, fatal, tool_error))
        self.args = (reason,)
        self.fatal = fatal


class HookFailed(CallFailed):
    """A hook refused the call. A caller that can do without a model's answer must still not ignore this."""
