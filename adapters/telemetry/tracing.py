"""Starting spans at a Mission's place in its trace. This needs the SDK, so it is imported only when tracing is on."""

import copy
from collections.abc import Mapping

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import Tracer
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF, ALWAYS_ON

from .content import Value
from .ids import SpanOwner

# The standard samplers always decide alike. One that goes by a rate does not.
_REMEMBERED = 10_000


class _FixedIds(IdGenerator):
    def __init__(self, place: SpanOwner) -> None:
        self._place = place

    def generate_span_id(self) -> int:
        return self._place.span_id

    def generate_trace_id(self) -> int:
        return self._place.trace_id


def _under(parent: trace.SpanContext | None) -> Context:
    return trace.set_span_in_context(trace.NonRecordingSpan(parent), Context()) if parent else Context()


class Tracing:
    def __init__(self, provider: trace.TracerProvider) -> None:
        self._tracer = provider.get_tracer("perdure")
        self._decisions: dict[str, bool] = {}

    def is_sampled(self, place: SpanOwner) -> bool:
        """The sampler is asked about the Mission's span, and its answer holds for every span below that."""
        uid = place.mission.uid
        if (decision := self._decisions.pop(uid, None)) is None:
            decision = self._decide(place)
        self._decisions[uid] = decision
        if len(self._decisions) > _REMEMBERED:
            del self._decisions[next(iter(self._decisions))]
        return decision

    def _decide(self, place: SpanOwner) -> bool:
        caller = place.caller
        if not isinstance(self._tracer, Tracer):
            return caller is None or caller.trace_flags.sampled
        name, about = workflow_name(place.mission.app), {"gen_ai.operation.name": "invoke_workflow"}
        result = self._tracer.sampler.should_sample(
            _under(caller), place.trace_id, name, trace.SpanKind.INTERNAL, about
        )
        return result.decision.is_sampled()

    def _context(self, place: SpanOwner) -> Context:
        flags = trace.TraceFlags(trace.TraceFlags.SAMPLED if self.is_sampled(place) else trace.TraceFlags.DEFAULT)
        return _under(trace.SpanContext(place.trace_id, place.span_id, is_remote=False, trace_flags=flags))

    def _decided(self, tracer: Tracer, place: SpanOwner) -> Tracer:
        # A copy, since the API has no way to give a span its id or its decision, and the tracer may be the host's.
        tracer = copy.copy(tracer)
        tracer.sampler = ALWAYS_ON if self.is_sampled(place) else ALWAYS_OFF
        return tracer

    def inside(self, place: SpanOwner, name: str, kind: trace.SpanKind, attributes: Mapping[str, Value]) -> trace.Span:
        """A span that begins now, below that of the Mission or the attempt."""
        if isinstance(self._tracer, Tracer):
            return self._decided(self._tracer, place).start_span(name, self._context(place), kind, attributes)
        return self._tracer.start_span(
            name, _under(c) if (c := place.caller) else self._context(place), kind, attributes
        )

    def of(self, place: SpanOwner, name: str, attributes: Mapping[str, Value], start: int) -> trace.Span:
        """The span of the Mission or the attempt itself, with the id that the spans below it already name."""
        if not isinstance(self._tracer, Tracer):
            return trace.INVALID_SPAN
        tracer = self._decided(self._tracer, place)
        tracer.id_generator = _FixedIds(place)
        parent = self._context(SpanOwner(place.mission)) if place.attempt else _under(place.caller)
        return tracer.start_span(name, parent, attributes=attributes, start_time=start)


def workflow_name(app: str | None) -> str:
    return f"invoke_workflow {app or 'perdure'}"
