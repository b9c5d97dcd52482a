"""What each capture mode lets out. The model is scripted."""

import json
from datetime import timedelta
from pathlib import Path

import pytest
from harness import database, plan, task, worker
from hypothesis import given, settings
from hypothesis import strategies as st

from perdure import App, Limits, ToolError, tool
from perdure.adapters import redaction
from perdure.adapters.telemetry import content
from perdure.domain.llm.messages import Message
from perdure.domain.llm.replies import Reply
from perdure.testing import Call, Failure

pytestmark = pytest.mark.guarantee(31, 34)

CONFIGURED, SHAPED = "hunter2-made-up-for-a-test", "ghp_" + "a1" * 18
WORDS = ["request-word", "instruction-word", "argument-word", "result-word", "reply-word", "failure-word", "fault-word"]


@tool(effect="read")
def look(order: str) -> str:
    """Look an order up."""
    if order == "bad":
        raise ToolError(f"failure-word {CONFIGURED} {SHAPED}")
    return f"result-word {CONFIGURED} {SHAPED}"


def captured(span, mode):
    if mode == "external_blob":
        return json.loads(Path(span["perdure.content.ref"]).read_text())
    found = next(iter(span.events.values())) if mode == "span_events" else span.attributes
    found = found | ({content.ERROR: span.message} if span.message else {})
    structured = (content.INPUT, content.OUTPUT, content.ARGUMENTS)
    return {name: json.loads(value) if name in structured else value for name, value in found.items()}


@pytest.mark.parametrize("mode", [None, "redacted", "span_events", "external_blob"])
async def test_content_goes_only_where_the_mode_says(model, client, otlp, monkeypatch, mode):
    monkeypatch.setenv("PERDURE_CAPTURE", mode or "")
    monkeypatch.setenv("PERDURE_SECRETS", "SHOP_KEY")
    monkeypatch.setenv("SHOP_KEY", CONFIGURED)
    model.on("task", Call("look", order="argument-word"), Call("look", order="bad"), f"reply-word {SHAPED}", task="a")
    model.on("task", Failure(400, f"fault-word {CONFIGURED}"), task="b")
    tasks = plan(task("a", instruction="instruction-word"), task("b", "a"))

    async with worker(App(tools=[look], limits=Limits(max_attempts=1, max_plan_versions=1))):
        handle = await client.start(f"request-word {CONFIGURED}", plan=tasks, context={"private": "context-word"})
        assert (await handle.result()).status == "failed"

    [root], chats, (worked, failed) = otlp.named("invoke_workflow"), otlp.named("chat"), otlp.named("execute_tool")
    assert (root.failed, failed["error.type"], chats[-1]["error.type"]) == (True, "ToolError", "request")
    inline = mode in ("redacted", "span_events")
    assert [word for word in WORDS if word.encode() in otlp.raw] == (WORDS if inline else [])
    assert any(span.events for span in otlp.spans) == (mode == "span_events")
    assert any("word" in f"{span.attributes}{span.message}" for span in otlp.spans) == (mode == "redacted")
    refs = {span["perdure.content.ref"] for span in otlp.spans} - {None}
    assert bool(refs) == (mode == "external_blob")
    everything = otlp.raw + b"".join(Path(ref).read_bytes() for ref in refs)
    assert [text for text in (CONFIGURED, SHAPED, "context-word", "Traceback") if text.encode() in everything] == []
    async with database() as connection:
        rows = await connection.fetch(
            "SELECT hash FROM perdure.documents WHERE body IS NULL AND mission = $1", handle.id
        )
    assert {row["hash"] for row in rows} == {Path(ref).name for ref in refs}
    if not mode:
        return

    second = captured(chats[1], mode)
    [call], [response] = (message["parts"] for message in second[content.INPUT][-2:])
    assert (call["type"], call["name"], call["arguments"]) == ("tool_call", "look", {"order": "argument-word"})
    assert (response["type"], response["id"]) == ("tool_call_response", call["id"])
    assert second[content.OUTPUT][0]["finish_reason"] == "tool_call"
    assert captured(worked, mode)[content.ARGUMENTS] == {"order": "argument-word"}
    assert captured(worked, mode)[content.RESULT].startswith("result-word [redacted:SHOP_KEY] [")
    assert captured(failed, mode)[content.ERROR].startswith("failure-word [redacted:SHOP_KEY] [")
    assert "reply-word" in captured(otlp.named("invoke_agent")[0], mode)[content.OUTPUT][0]["parts"][0]["content"]
    assert captured(root, mode)[content.INPUT][0]["parts"][0]["content"] == "request-word [redacted:SHOP_KEY]"
    assert "fault-word" in captured(root, mode)[content.ERROR]
    if refs:
        await client.prune(older_than=timedelta(0), confirm=True)
        assert [ref for ref in refs if Path(ref).exists()] == []


async def test_awkward_content_is_redacted_before_it_is_cut_and_loses_no_span(stores, otlp, monkeypatch):
    monkeypatch.setenv("PERDURE_CAPTURE", "redacted")
    async with stores() as (opened, reserve):
        mission, secrets = await reserve("m"), redaction.for_mission("salt")
        redaction.use(secrets)
        arguments = {"pin": "marked-while-it-ran", "secret_access_key": "K" * 40}
        with opened.telemetry.tool_call(mission, None, tool="t", call_id="c", arguments=arguments) as call:
            secrets.mark("marked-while-it-ran")
            call.returned("\ud800 " + f"{SHAPED} " * 5000)
        messages = [Message.of("user", f"{number} " + "é" * 2000) for number in range(200)]
        about = {"operation": "task", "profile": "default", "model": "m", "place": "https://name:password@host/v1"}
        with opened.telemetry.model_call(mission, None, api="chat", messages=messages, **about) as call:
            call.heard()
            call.replied(Reply(text="Hi", thinking="Hm", input_tokens=9, output_tokens=2, cached_tokens=0))
        with opened.telemetry.model_call(mission, None, api="chat", messages=["not a message"], **about) as unreadable:
            unreadable.replied(Reply(input_tokens=9, output_tokens=2, estimated=True))

    [tool_span], (chat, estimated) = otlp.named("execute_tool"), otlp.named("chat")
    assert [text for text in (b"marked-while", b"KKKK", b"ghp_", b"a1a1a1", b"password") if text in otlp.raw] == []
    assert tool_span["perdure.content.truncated"] and chat["perdure.content.truncated"]
    kept = [message["parts"][0]["content"].split()[0] for message in json.loads(chat[content.INPUT])]
    assert kept == ["0", "197", "198", "199"]
    assert [part["type"] for part in json.loads(chat[content.OUTPUT])[0]["parts"]] == ["reasoning", "text"]
    assert (chat["server.address"], chat["server.port"], chat["gen_ai.usage.cache_read.input_tokens"]) == (
        "host",
        443,
        0,
    )
    assert chat["gen_ai.response.time_to_first_chunk"] > 0
    assert call.headers == {"traceparent": f"00-{chat.trace}-{chat.id}-01"}
    assert [name for name in estimated.attributes if "usage" in name] == []


async def test_a_blob_store_that_is_down_costs_the_content_and_not_the_span(stores, otlp, monkeypatch, tmp_path):
    (tmp_path / "a-file").touch()
    monkeypatch.setenv("PERDURE_CAPTURE", "external_blob")
    monkeypatch.setenv("PERDURE_BLOB_URL", str(tmp_path / "a-file"))
    async with stores() as (opened, reserve):
        with opened.telemetry.tool_call(await reserve("m"), None, tool="t", call_id="c", arguments={}):
            pass
    [span] = otlp.spans
    assert (span["perdure.content.lost"], span["perdure.content.ref"]) == (True, None)


LONG = st.builds(lambda text, times: text * times, st.text(min_size=1, max_size=3), st.sampled_from([1, 300, 20_000]))


@settings(max_examples=30)
@given(st.lists(st.lists(LONG, max_size=4), min_size=1, max_size=8), st.sampled_from([1, 300]))
def test_messages_always_fit_and_stay_json(texts, repeats):
    messages = [{"role": "user", "parts": [{"type": "text", "content": each} for each in parts]} for parts in texts]
    fitted = content.fitted([*messages, *[{"role": "assistant", "parts": []}] * repeats])
    assert len(fitted.encode()) <= content.CONTENT_BYTES
    kept = json.loads(fitted)
    assert (kept[0]["role"], kept[-1]["role"]) == ("user", "assistant")
