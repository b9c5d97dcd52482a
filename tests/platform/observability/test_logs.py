"""Log lines, from the library and from the command. The model is scripted."""

import json
import logging
import re
import signal
from pathlib import Path

import pytest
import structlog
from command import perdure, started

from perdure.adapters import logs
from perdure.cli.output.logs import render
from perdure.testing import Call

SECRET = "ghp_" + "b2" * 18

SHOP = f'''
import logging

from opentelemetry import trace
from perdure import App, tool


@tool(effect="read")
def look(order: str) -> str:
    """Look an order up."""
    with trace.get_tracer("shop").start_as_current_span("query"):
        for name in ("shop", "temporalio.activity"):
            logging.getLogger(name).error("refused \\x1b[2J %s", "{SECRET}", exc_info=ValueError("{SECRET}"))
    return "found"


app = App("shop", tools=[look])
'''


@pytest.mark.guarantee(31, 33)
async def test_a_worker_logs_json_lines_that_lead_to_their_spans(model, client, otlp):
    Path("shop.py").write_text(SHOP)
    model.on("task", Call("look", order="A-1"), "private answer")
    handle = await client.start("private request", app="shop", id="m")
    with started("worker", "--app", "shop:app") as worker:
        await handle.result()
        worker.process.send_signal(signal.SIGTERM)
        await worker.exits(0)

    lines = [json.loads(line) for line in worker.err.splitlines() if line.startswith("{")]
    spans = {span.id: span for span in otlp.spans}
    assert [(line["level"], line["event"], line.get("task"), spans[line["span_id"]].name) for line in lines] == [
        ("info", "mission.started", None, "invoke_workflow shop"),
        ("info", "task.started", "answer", "invoke_agent dynamic"),
        *[("error", "refused \ufffd[2J [redacted]", "answer", "execute_tool look")] * 2,
        ("info", "task.completed", "answer", "invoke_agent dynamic"),
        ("info", "mission.completed", None, "invoke_workflow shop"),
    ]
    assert {(line["org"], line["mission"], line["trace_id"]) for line in lines} == {
        ("default", "m", otlp.spans[0].trace)
    }
    assert lines[3]["exception"] == "ValueError: [redacted]"
    assert not re.search("private|ghp_", worker.err)
    assert spans[otlp.named("query")[0].parent].name == "execute_tool look"


@pytest.mark.guarantee(33)
async def test_run_logs_nothing_and_exports_its_spans_before_it_exits(model, otlp):
    model.on("task", "Hello")
    run = await perdure("run", "Greet", env={"OTEL_BSP_SCHEDULE_DELAY": "600000"})
    assert "trace_id" not in run.err
    assert [span.name.split()[0] for span in otlp.named("")] == ["invoke_workflow", "chat", "invoke_agent", "chat"]
    assert "gen_ai.client.token.usage" in otlp.metrics


@pytest.mark.guarantee(31)
async def test_the_command_redacts_its_errors(model):
    Path("shop.py").write_text("import os\nraise ValueError(os.environ['SHOP_KEY'])")
    env = {"PERDURE_SECRETS": "SHOP_KEY", "SHOP_KEY": "hunter2-made-up"}
    failed = await perdure("worker", "--app", "shop:app", exits=2, env=env)
    assert "[redacted:SHOP_KEY]" in failed.err and "hunter2" not in failed.err


@pytest.mark.guarantee(31)
def test_a_library_logs_to_the_standard_logger_and_leaves_structlog_alone(caplog):
    with logs.binding({"mission": "m"}):
        logs.log(logging.WARNING, "100% wrong", error=ValueError(f"{SECRET} " * 1000), tries=2, task=None)
    logs.log(logging.INFO, "too quiet")
    [record] = caplog.records
    assert record.name == "perdure"
    assert re.fullmatch(r"100% wrong mission='m' error='\[redacted\] .{3900,4100}' tries=2", record.getMessage())
    assert not re.search("ghp_|b2b2", f"{vars(record)}")
    assert not structlog.is_configured()


def test_a_terminal_gets_readable_lines_that_text_cannot_take_over_or_forge(caplog):
    hostile = "no\x1b]0;title\x07\r\x9b\n12:00:00 [error] forged"
    logs.log(logging.WARNING, "will try again", mission="m", error=hostile)
    logging.getLogger("shop").error(hostile, exc_info=ValueError(hostile))
    own, foreign = (re.sub(r"\x1b\[\d+m", "", render(record, terminal=True)) for record in caplog.records)
    assert re.fullmatch(r"\d\d:\d\d:\d\d \[warning *\] will try again +mission=m error='no.*forged'", own)
    assert "ValueError: no" in foreign and "[shop]" in foreign
    assert not re.search(r"[\x1b\x07\r\x9b]|\n\S", own + foreign)
