"""A fault that no new attempt can mend is paid for as few times as it takes to know that. The models are scripted."""

import itertools
import time

import pytest
from harness import plan
from mock_endpoint import chunk, refusal
from pydantic import BaseModel
from scenes import ended, running

from perdure import App, tool
from perdure.testing import Call

DIRECT = '{"route": "direct"}'


class Total(BaseModel):
    total: int


@pytest.mark.parametrize("output", [Total, None])
async def test_a_refusal_ends_the_mission_at_once_and_is_quoted(server, client, output):
    refused = [chunk(refusal="I can't help "), chunk("stop", refusal="with that.")]
    server.reply = lambda body: DIRECT if body.operation == "route" else refused
    async with running(client, App(output=output)) as handle:
        mission = await ended(handle, "failed")
    assert """refused to answer ("I can't help with that.")""" in mission.error
    assert len(server.requests) == mission.usage.model_calls == 2


async def test_a_content_filter_that_answers_400_gets_no_second_attempt(server, client):
    server.reply = refusal(400, "The response was filtered due to the prompt triggering our content management policy")
    async with running(client, plan=plan("a")) as handle:
        assert "a content filter stopped it" in (await ended(handle, "failed")).error
    assert len(server.requests) == 1


@pytest.mark.parametrize("start", [{}, {"plan": plan("a")}], ids=["stages", "task"])
async def test_a_model_that_always_replies_empty_is_given_up(server, client, start):
    server.reply = [chunk("stop", content=" ")]
    async with running(client, **start) as handle:
        mission = await ended(handle, "failed")
    assert "empty replies in a row" in mission.error and "LLM_MODEL" in mission.error
    assert len(server.requests) == mission.usage.model_calls == 4


async def test_empty_replies_between_real_ones_do_no_harm(model, client):
    @tool(effect="read")
    def look(at: int) -> str:
        """Look around."""
        return f"Saw {at}"

    model.on("task", "", "", Call("look", at=1), "", "", Call("look", at=2), "", "Done.")
    async with running(client, App(tools=[look])) as handle:
        assert (await ended(handle)).answer == "Done."


@pytest.mark.guarantee(11)
async def test_a_model_that_thinks_in_silence_past_the_time_out_is_counted_and_given_up(server, client, monkeypatch):
    monkeypatch.setenv("LLM_TIMEOUT", "0.5")
    server.reply = lambda _: (time.sleep(0.05) or b": thinking\n\n" for _ in itertools.count())
    async with running(client, plan=plan("a")) as handle:
        mission = await ended(handle, "failed")
    assert "LLM_TIMEOUT" in mission.error
    assert len(server.requests) == mission.usage.model_calls == 5 and mission.usage.input_tokens > 0


async def test_a_reply_with_thousands_of_calls_is_told_the_true_cause(model, client):
    model.on("task", [Call("read_artifact", name=f"{n}.txt") for n in range(2000)], "Done.")
    async with running(client) as handle:
        await ended(handle)
    told = model.received("task")[-1].messages[-1]["content"]
    assert "over 128 tool calls" in told and "token" not in told


@pytest.mark.parametrize("repeats", [False, True])
async def test_a_call_written_as_bare_json_is_not_run_and_fails_the_mission_only_if_it_comes_again(
    model, client, repeats
):
    bare = {"name": "ask_user", "arguments": {"question": "How many legs has a spider?"}}
    model.on("task", bare, bare if repeats else "Eight.")
    async with running(client) as handle:
        mission = await ended(handle, "failed" if repeats else "completed")
    _, second = model.received("task")
    assert "written as text" in second.messages[-1]["content"] and not mission.interactions
    assert "LLM_TOOL_CALL_PARSER" in mission.error if repeats else mission.answer == "Eight."
