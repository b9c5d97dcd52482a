"""Where signals wait. Handlers only append; the Mission's loop takes them out, in order."""

from collections import deque
from collections.abc import Iterable, Sequence

from pydantic import ValidationError
from temporalio import workflow

from ..domain.base import fingerprint, storable_json
from ..domain.errors import InvalidInput
from ..domain.missions.changes import MessageKind
from ..domain.payloads.attempt import Report
from ..domain.payloads.signals import RawSignal
from ..domain.text import headline

_REPORTS_IN_A_COMMIT = 20


class Inbox:
    def __init__(self) -> None:
        self.reports: deque[Report] = deque()
        self.count = 0
        self._signals: deque[tuple[int, RawSignal]] = deque()
        self._noticed_cancel = False
        self._reset: tuple[int, frozenset[str]] = (0, frozenset())

    def post(self, kind: MessageKind, arguments: Sequence[object], fault: str | None = None) -> None:
        payload = None
        try:
            if len(arguments) > 1:
                raise InvalidInput("a signal takes one argument: send a string or an object")
            payload = storable_json(arguments[0]) if arguments else None
        except InvalidInput as error:
            fault = headline(str(error), 200)
        # A reset delivers the same signals in the same order, so this id shows which were applied before.
        self.count += 1
        id = f"{self.count}-{fingerprint([kind, payload])[:8]}"
        self._signals.append((self.count, RawSignal(kind=kind, id=id, payload=payload, fault=fault)))

    def note_reset(self, count: int, handled: Iterable[str]) -> None:
        """A reset may leave signals out. Those after the first `count` are new, even if their id is known."""
        self._reset = (count, frozenset(handled))

    def report(self, arguments: Sequence[object]) -> None:
        try:
            self.reports.extend(Report.model_validate(argument) for argument in arguments)
        except ValidationError:
            self.post("message", [], "the signal `report` is for a Mission's own attempts")

    def _notice_temporal_cancel(self) -> None:
        if not self._noticed_cancel and workflow.cancellation_reason() is not None:
            self._noticed_cancel = True
            self.post("cancel", [{"by": "temporal"}])

    def take(self, run: int) -> RawSignal | None:
        self._notice_temporal_cancel()
        if not self._signals:
            return None
        number, signal = self._signals.popleft()
        id = f"signal-{run}-{signal.id}"
        while number > self._reset[0] and id in self._reset[1]:
            id += "-again"
        return signal.model_copy(update={"id": id})

    def take_reports(self) -> list[Report]:
        return [self.reports.popleft() for _ in range(min(len(self.reports), _REPORTS_IN_A_COMMIT))]

    @property
    def has_cancel(self) -> bool:
        self._notice_temporal_cancel()
        return any(signal.kind == "cancel" for _, signal in self._signals)

    @property
    def has_news(self) -> bool:
        self._notice_temporal_cancel()
        return bool(self._signals or self.reports)
