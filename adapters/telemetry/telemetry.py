"""The entry point of telemetry for the rest of Perdure. Only `start` raises errors of its own."""

import logging
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, TypeVar

from opentelemetry import trace

from ...domain.base import JsonObject
from ...domain.llm.messages import Message
from ...domain.missions.events import MISSION_ENDS, Note
from ...domain.missions.request import AttemptKey
from .. import logs
from ..config.settings import Settings
from ..postgres.database import Database, MissionRow
from . import calls, content, lifecycle
from .calls import ModelSpan, ObservedCall, ToolSpan
from .content import Value
from .ids import SpanOwner, traceparent_of
from .instruments import Instruments
from .providers import Providers
from .recorder import Recorder

if TYPE_CHECKING:
    from .tracing import Tracing

T = TypeVar("T", bound=ObservedCall)

_CLOSING_SECONDS = 5.0
_WATCH_SECONDS = 15.0


class Telemetry:
    def __init__(self, settings: Settings, db: Database) -> None:
        self._variables = settings.variables("OTEL_")
        self._db = db
        self._recorder = Recorder(db, settings.perdure_capture)
        self._started = False
        self._providers = Providers()
        self._tracing: Tracing | None = None
        self._instruments: Instruments | None = None

    def start(self) -> None:
        """Find the providers, or raise SettingsError for a wrong `OTEL_*`.

        A worker calls this before it takes work. A client need not: it starts only if it has to end a Mission.
        """
        if self._started:
            return
        self._started = True
        self._providers = providers = Providers.find(self._variables)
        self._instruments = Instruments(providers.metrics) if providers.metrics else None
        if providers.traces:
            from .tracing import Tracing

            self._tracing = Tracing(providers.traces)

    async def close(self) -> None:
        """Export what is left, within a few seconds. It needs the database to be open still."""
        deadline = time.monotonic() + _CLOSING_SECONDS
        await self._recorder.drain(_CLOSING_SECONDS / 2)
        await self._providers.flush(deadline - time.monotonic())

    def bind(self, mission: MissionRow, attempt: AttemptKey | None = None) -> None:
        """Put the Mission's, the Task's and the trace's ids on each log line of the current asyncio task."""
        logs.bind(SpanOwner(mission, attempt).log_fields)

    def model_call(
        self,
        mission: MissionRow,
        attempt: AttemptKey | None,
        *,
        operation: str,
        profile: str,
        model: str,
        place: str,
        api: str,
        messages: Sequence[Message],
    ) -> AbstractContextManager[ModelSpan]:
        """Around one try at one endpoint. Call `replied` on what it gives, and send its `headers` along.

        `place` is the endpoint's URL. An Exception that passes through marks the span as failed, and any other
        BaseException as interrupted.
        """
        about = {
            "gen_ai.operation.name": "chat",
            # The conventions mean by this the API that is spoken, whoever serves it.
            "gen_ai.provider.name": "anthropic" if api == "anthropic" else "openai",
            "gen_ai.request.model": model,
            **calls.server(place),
            "perdure.operation": operation,
            "perdure.profile": profile,
        }
        return self._observe(SpanOwner(mission, attempt), ModelSpan(messages), f"chat {model}", about, {})

    def tool_call(
        self, mission: MissionRow, attempt: AttemptKey | None, *, tool: str, call_id: str, arguments: str | JsonObject
    ) -> AbstractContextManager[ToolSpan]:
        """Around one run of a tool's function, as the current span. Call `returned` or `failed` on what it gives.

        Arguments and result are redacted when the block ends, so secrets that the tool marked are covered.
        """
        about = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool}
        more = {"gen_ai.tool.type": "function", "gen_ai.tool.call.id": call_id}
        return self._observe(SpanOwner(mission, attempt), ToolSpan(arguments), f"execute_tool {tool}", about, more)

    def _observe(
        self, place: SpanOwner, call: T, name: str, about: Mapping[str, Value | None], more: Mapping[str, Value]
    ) -> AbstractContextManager[T]:
        """`about` goes on the metrics too, so it takes few distinct values. `more` is for the span alone."""
        if not self._tracing and not self._instruments:
            return nullcontext(call)
        labels, span = content.labels(about), None
        if self._tracing:
            kind = trace.SpanKind.CLIENT if isinstance(call, ModelSpan) else trace.SpanKind.INTERNAL
            with _harmless():
                attributes = labels | content.labels({**more, **place.attributes})
                span = self._tracing.inside(place, content.label(name), kind, attributes)
        return self._running(place, call, span, labels)

    @contextmanager
    def _running(self, place: SpanOwner, call: T, span: trace.Span | None, labels: dict[str, Value]) -> Generator[T]:
        fields, current, interrupted = place.log_fields, nullcontext(), False
        if span and (traceparent := traceparent_of(span)):
            call.headers = {"traceparent": traceparent}
            fields["span_id"] = f"{span.get_span_context().span_id:016x}"
            # The SDK would record an exception's text and stack as they are.
            current = trace.use_span(span, record_exception=False, set_status_on_exception=False)
        try:
            with current, logs.binding(fields):
                yield call
        except Exception as error:
            if not call.error:
                call.failed(calls.error_type(error), type(error).__name__)
                with suppress(Exception):
                    call.message = str(error) or call.message
            raise
        except BaseException:
            interrupted = True
            raise
        finally:
            with _harmless():
                if not interrupted:
                    self._measure(call, labels)
                if span:
                    span.set_attributes(content.labels({**call.outcome(), "perdure.interrupted": interrupted or None}))
                    chat = isinstance(call, ModelSpan)
                    event = "gen_ai.client.inference.operation.details" if chat else lifecycle.CONTENT_EVENT
                    self._recorder.end(span, place.mission, time.time_ns(), call.error, call.said, event)

    def _measure(self, call: ObservedCall, labels: dict[str, Value]) -> None:
        if instruments := self._instruments:
            seconds = time.monotonic() - call.began
            instruments.duration.record(seconds, labels | content.labels({"error.type": call.error}))
            for type, count in call.tokens().items() if isinstance(call, ModelSpan) else ():
                instruments.tokens.record(count, labels | {"gen_ai.token.type": type})

    async def watch(self) -> None:
        """Feed the gauges of waiting Missions until it is cancelled. It returns at once if metrics are off."""
        if self._providers.metrics:
            from . import waiting

            seconds = _WATCH_SECONDS
            with suppress(KeyError, ValueError):
                seconds = max(0.1, min(seconds, float(self._variables["OTEL_METRIC_EXPORT_INTERVAL"]) / 1000))
            await waiting.watch(self._providers.metrics, self._db, seconds)

    async def committed(self, mission: MissionRow, notes: list[Note]) -> None:
        """Log this process's own commit, and export the spans of the attempts or the Mission that it ended."""
        with _harmless():
            lifecycle.log_events(mission, notes)
            if not any(note.type in lifecycle.ENDS for note in notes):
                return
            self.start()
            if self._tracing and self._tracing.is_sampled(SpanOwner(mission)):
                self._recorder.later(lifecycle.export(self._tracing, self._recorder, mission, notes))
            if self._instruments and not mission.trial and any(note.type in MISSION_ENDS for note in notes):
                about = {"perdure.org": mission.org, "perdure.app": mission.app or "perdure"}
                seconds = (mission.now - mission.created_at).total_seconds()
                self._instruments.missions.record(seconds, {**about, "perdure.status": mission.status})


@contextmanager
def _harmless() -> Generator[None]:
    """A host's sampler or provider may raise, and a call that was paid for must not fail over that."""
    try:
        yield
    except Exception as error:
        logs.log(logging.WARNING, "a span was lost", error=f"{type(error).__name__}: {error}")
