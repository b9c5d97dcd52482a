"""Where spans go, and whether they go, as `OTEL_*` and the host decide."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from otlp import receiving_grpc

import perdure
from perdure.adapters.telemetry import telemetry
from perdure.services.missions import liveness


async def live_and_end(stores, mission):
    """One tool call, and the Mission's end. Gives the call's headers."""
    with stores.telemetry.tool_call(mission, None, tool="look", call_id="c", arguments={}) as call:
        call.returned("seen")
    await liveness.close(stores, mission, "it is over")
    return call.headers


async def test_settings_in_a_dotenv_file_count_and_stay_out_of_the_environment(stores, otlp, monkeypatch):
    monkeypatch.delenv("OTEL_EXPORTER_OTLP_ENDPOINT")
    Path(".env").write_text(
        f"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={otlp.endpoint}/v1/traces\nOTEL_EXPORTER_OTLP_HEADERS=x-team=blue\n"
        "OTEL_SERVICE_NAME=support\nOTEL_RESOURCE_ATTRIBUTES=region=eu\nOTEL_EXPORTER_OTLP_COMPRESSION=gzip\n"
    )
    async with stores() as (opened, reserve):
        await live_and_end(opened, await reserve("m"))
    assert [(span.resource["service.name"], span.resource["region"]) for span in otlp.spans] == [("support", "eu")] * 2
    assert {(headers["x-team"], headers["content-encoding"]) for headers in otlp.headers} == {("blue", "gzip")}
    assert otlp.metrics == {}
    assert [name for name in os.environ if name.startswith("OTEL_")] == []


@pytest.mark.parametrize(
    ("name", "value", "spans", "measures"),
    [
        ("OTEL_SDK_DISABLED", "TRUE", False, False),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "", False, False),
        ("OTEL_TRACES_EXPORTER", "none", False, True),
        ("OTEL_TRACES_EXPORTER", "console", False, True),
        ("OTEL_TRACES_SAMPLER", "always_off", False, True),
        ("OTEL_METRICS_EXPORTER", "none", True, False),
    ],
)
async def test_each_signal_can_be_switched_off(stores, otlp, monkeypatch, capsys, name, value, spans, measures):
    monkeypatch.setenv(name, value)
    async with stores() as (opened, reserve):
        await live_and_end(opened, await reserve("m"))
    assert (bool(otlp.spans), bool(otlp.metrics)) == (spans, measures)
    assert ("invoke_workflow" in capsys.readouterr().err) == (value == "console")


@pytest.mark.guarantee(33)
async def test_a_mission_is_sampled_whole_or_not_at_all_whichever_process_asks(stores, otlp, monkeypatch):
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "parentbased_traceidratio")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER_ARG", "0.5")
    async with stores() as (one, reserve), stores() as (other, _):
        missions = [await reserve(f"m{number}") for number in range(30)]
        missions += [await reserve(flags, traceparent=f"00-{'f' * 32}-{'1' * 16}-{flags}") for flags in ("00", "01")]
        flagged = set()
        for mission in missions:
            with one.telemetry.tool_call(mission, None, tool="look", call_id="c", arguments={}) as call:
                flagged |= {mission.id} if call.headers["traceparent"].endswith("01") else set()
            await liveness.close(other, mission, "it is over")
    calls, roots = ({span["perdure.mission.id"] for span in otlp.named(name)} for name in ("execute", "invoke"))
    assert calls == roots == flagged
    assert 1 < len(roots) < 31
    assert roots & {"00", "01"} == {"01"}


async def test_spans_go_over_grpc(stores, monkeypatch):
    with receiving_grpc() as receiver:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", receiver.endpoint)
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
        async with stores() as (opened, reserve):
            await live_and_end(opened, await reserve("m"))
    assert [span.name for span in receiver.spans] == ["execute_tool look", "invoke_workflow perdure"]


async def test_a_wrong_setting_is_named_when_a_worker_starts_and_stops_no_reader(stores, client, otlp, monkeypatch):
    monkeypatch.setitem(sys.modules, "opentelemetry.exporter.otlp.proto.grpc.trace_exporter", None)
    for name, value, says in [
        ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json", "OTEL_EXPORTER_OTLP_PROTOCOL .* choose http/protobuf or grpc"),
        ("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "grpc", r"TRACES_PROTOCOL .* install '\.\[grpc\]'"),
        ("OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4318", "OTEL_EXPORTER_OTLP_ENDPOINT is not an HTTP URL"),
        ("OTEL_TRACES_EXPORTER", "zipkin", "OTEL_TRACES_EXPORTER .* choose otlp, console or none"),
        ("OTEL_METRIC_EXPORT_INTERVAL", "-1", "interval value .* check OTEL_"),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            with pytest.raises(perdure.SettingsError, match=says):
                await perdure.Worker().__aenter__()
            async with await perdure.Client.connect() as reader:
                assert list(await reader.list()) == []


async def test_a_collector_that_never_answers_holds_up_neither_work_nor_the_end(stores, otlp, monkeypatch, caplog):
    monkeypatch.setattr(telemetry, "_CLOSING_SECONDS", 0.4)
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "100000")
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "1")
    otlp.open.clear()
    async with stores() as (opened, reserve):
        for id in "abc":
            await live_and_end(opened, await reserve(id))
    assert otlp.spans == []
    assert "were not exported: check OTEL_EXPORTER_OTLP_ENDPOINT" in caplog.text


@pytest.fixture
def host(monkeypatch):
    """A host's global tracer provider, and the exporter that it writes to."""
    provider, exporter = TracerProvider(shutdown_on_exit=False), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # The API's setter works only once in a process.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    return provider, exporter


@pytest.mark.guarantee(33)
async def test_a_hosts_providers_are_used_and_left_as_they_were(stores, otlp, host, monkeypatch):
    (provider, exporter), reader = host, InMemoryMetricReader()
    monkeypatch.setattr(metrics._internal, "_METER_PROVIDER", MeterProvider([reader], shutdown_on_exit=False))
    tracer = provider.get_tracer("perdure")
    async with stores() as (opened, reserve):
        with tracer.start_as_current_span("request"):
            mission = await reserve("m")
        with opened.telemetry.tool_call(mission, None, tool="look", call_id="c", arguments={}):
            tracer.start_span("query").end()
        await liveness.close(opened, mission, "it is over")
    tracer.start_span("afterwards").end()

    names = {span.context.span_id: span.name for span in exporter.get_finished_spans()}
    assert {span.name: span.parent and names[span.parent.span_id] for span in exporter.get_finished_spans()} == {
        "request": None,
        "invoke_workflow perdure": "request",
        "execute_tool look": "invoke_workflow perdure",
        "query": "execute_tool look",
        "afterwards": None,
    }
    assert "gen_ai.client.operation.duration" in reader.get_metrics_data().to_json()
    assert otlp.raw == b""


async def test_a_provider_that_is_not_the_sdks_gets_the_calls_below_the_caller(stores, host, monkeypatch):
    provider, exporter = host

    class Vendors(trace.NoOpTracer, trace.TracerProvider):
        def get_tracer(self, *_):
            return self

        def start_span(self, *arguments):
            return provider.get_tracer("vendor").start_span(*arguments)

    monkeypatch.setattr(trace, "_TRACER_PROVIDER", Vendors())
    async with stores() as (opened, reserve):
        await live_and_end(opened, await reserve("m", traceparent=f"00-{7:032x}-{8:016x}-01"))
    [span] = exporter.get_finished_spans()
    assert (span.name, span.context.trace_id, span.parent.span_id) == ("execute_tool look", 7, 8)


async def test_a_hosts_sampler_that_raises_fails_no_call_and_no_commit(stores, host, caplog):
    host[0].sampler = SimpleNamespace(should_sample=lambda *_: 1 / 0)
    async with stores() as (opened, reserve):
        mission = await reserve("m")
        await live_and_end(opened, mission)
        assert (await opened.db.mission(mission.key)).status == "failed"
    assert caplog.text.count("a span was lost") == 2
