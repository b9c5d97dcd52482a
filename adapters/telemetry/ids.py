"""A Mission's trace and span ids. They are derived from its row, so every process gets the same ids."""

from dataclasses import dataclass

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from ...domain.base import digest
from ...domain.missions.request import AttemptKey
from ..postgres.database import MissionRow

_W3C = TraceContextTextMapPropagator()


def _parse(traceparent: str | None) -> trace.SpanContext | None:
    found = trace.get_current_span(_W3C.extract({"traceparent": traceparent or ""})).get_span_context()
    return found if found.is_valid else None


def traceparent_of(span: trace.Span) -> str | None:
    carrier: dict[str, str] = {}
    _W3C.inject(carrier, trace.set_span_in_context(span))
    return carrier.get("traceparent")


def callers_traceparent(given: str | None) -> str | None:
    """The trace that a new Mission joins: the given one if it is well formed, else the current one, if any."""
    context = _parse(given)
    return traceparent_of(trace.NonRecordingSpan(context) if context else trace.get_current_span())


@dataclass(frozen=True)
class SpanOwner:
    """A Mission, or one attempt of it."""

    mission: MissionRow
    attempt: AttemptKey | None = None

    @property
    def caller(self) -> trace.SpanContext | None:
        return _parse(self.mission.traceparent)

    @property
    def trace_id(self) -> int:
        # Hashed, because a UUID has fixed bits just where ratio samplers look.
        return caller.trace_id if (caller := self.caller) else int(digest(self.mission.uid)[:32], 16)

    @property
    def span_id(self) -> int:
        position = f"{self.attempt.task}/{self.attempt.number}" if self.attempt else ""
        return int(digest(f"{self.mission.uid}/{position}")[:16], 16)

    @property
    def attributes(self) -> dict[str, str | int | None]:
        return {
            "perdure.org": self.mission.org,
            "perdure.mission.id": self.mission.id,
            "perdure.trial.id": self.mission.trial,
            "perdure.task.id": self.attempt and self.attempt.task,
            "perdure.task.attempt": self.attempt and self.attempt.number,
            "gen_ai.conversation.id": self.mission.conversation,
        }

    @property
    def log_fields(self) -> dict[str, object]:
        fields: dict[str, object] = {"org": self.mission.org, "mission": self.mission.id}
        if self.attempt:
            fields |= {"task": self.attempt.task, "attempt": self.attempt.number}
        return fields | {"trace_id": f"{self.trace_id:032x}", "span_id": f"{self.span_id:016x}"}
