import asyncio
import re

import pytest
import temporalio.client
from harness import endpoints, events, eventually
from scenes import REQUEST, Gate, echo, ended, logged, serving

from perdure import App, Client, InvalidInput, NotFound, Refused, Settings, ToolContext, tool
from perdure.testing import Call


@pytest.mark.guarantee(3, 18)
async def test_send_starts_a_mission_steers_it_while_it_lives_and_then_starts_the_next(model, client):
    gate = Gate("three orders were late")
    model.on("task", gate).on("classify", {"kind": "guide"})
    chat = client.conversation("chat", user="u-7")
    async with serving(cached=False):
        first = await chat.send(REQUEST)
        steer = await chat.send("keep it short")
        gate.open()
        await ended(first.handle)
        second = await chat.send("Which was the latest?")
        mission = await ended(second.handle)
    assert [sent.receipt.kind for sent in (first, steer, second)] == ["new", "guide", "new"]
    assert first.handle.id == steer.handle.id != second.handle.id
    assert (mission.user, mission.conversation) == ("u-7", "chat")
    assert "three orders were late" in model.received("task")[-1].text


@pytest.mark.guarantee(12)
async def test_sending_an_id_again_changes_nothing_during_the_mission_or_after_it(model, client):
    gate = Gate("the answer")
    model.on("task", gate).on("classify", {"kind": "guide"})
    chat = client.conversation("chat")

    async def send_both():
        both = [await chat.send(REQUEST, id="1"), await chat.send("keep it short", id="2")]
        return [(sent.receipt, sent.handle.id) for sent in both]

    async with serving(cached=False):
        first, during = await send_both(), await send_both()
        gate.open()
        handle = client.handle(first[0][1])
        await ended(handle)
        assert first == during == await send_both()
        with pytest.raises(Refused, match="already used for other text"):
            await chat.send("something else", id="2")
    assert len(await client.list()) == len(model.received("classify")) == 1
    assert len(await events(handle, "guidance.added")) == 1


@pytest.mark.guarantee(12)
async def test_one_message_sent_many_times_at_once_starts_one_mission(model, client):
    model.on("task", "the answer")
    async with serving():
        sent = await asyncio.gather(*(client.conversation("chat").send(REQUEST, id="1") for _ in range(8)))
        await ended(sent[0].handle)
    assert {(each.receipt.kind, each.handle.id) for each in sent} == {("new", sent[0].handle.id)}
    assert (len(await client.list()), model.received("classify")) == (1, [])


@pytest.mark.guarantee(3, 12)
async def test_of_many_messages_sent_at_once_one_starts_a_mission_and_the_rest_steer_it(model, client):
    model.on("task", Gate("never")).on("classify", {"kind": "guide"})
    texts = [f"message {number}" for number in range(8)]
    async with serving():
        sent = await asyncio.gather(*map(client.conversation("chat").send, texts))
        guidance = await logged(sent[0].handle, "guidance.added", 7)
        mission = await sent[0].handle.status()
    assert sorted(each.receipt.kind for each in sent) == ["guide"] * 7 + ["new"]
    assert {each.handle.id for each in sent} == {mission.id}
    assert sorted([mission.goal, *(data["text"] for data in guidance)]) == texts


@pytest.mark.guarantee(12)
async def test_a_message_waits_while_the_first_is_still_starting_its_workflow(model, client, perdure_home):
    class SlowStart(temporalio.client.OutboundInterceptor):
        async def start_workflow(self, input):
            starting.set()
            # A slow round trip to Temporal, which the second message has to outlast.
            await asyncio.sleep(1)
            return await super().start_workflow(input)

    class Slow(temporalio.client.Interceptor):
        def intercept_client(self, next):
            return SlowStart(next)

    starting = asyncio.Event()
    stack = await endpoints()
    temporal = await temporalio.client.Client.connect(stack.temporal_address, interceptors=[Slow()])
    settings = Settings(perdure_database_url=stack.database_url, perdure_blob_url=str(perdure_home / "blobs"))
    async with await Client.connect(temporal=temporal, settings=settings) as slow:
        first = asyncio.create_task(slow.conversation("chat").send(REQUEST))
        await asyncio.wait_for(starting.wait(), 60)
        try:
            second = await client.conversation("chat").send("keep it short")
        finally:
            await first
    assert (second.handle.id, second.receipt.status) == (first.result().handle.id, "queued")


@pytest.mark.guarantee(26)
async def test_one_stream_follows_every_mission_and_resumes_from_any_cursor(model, client):
    model.on("task", "the answer")
    chat = client.conversation("chat")

    async def follow():
        seen = []
        async for event in chat.events():
            seen.append(event)
            if sum(each.type == "mission.completed" for each in seen) == 2:
                return seen
        raise AssertionError("the stream ended")

    following = asyncio.create_task(follow())
    whole = []
    async with serving():
        for text in (REQUEST, "And the early ones"):
            handle = (await chat.send(text)).handle
            await ended(handle)
            whole += await events(handle)
    assert await asyncio.wait_for(following, 60) == whole
    for index, event in enumerate(whole):
        cursor = event if index % 2 else (event.mission, event.sequence)
        assert [each async for each in chat.events(cursor, follow=False)] == whole[index + 1 :]
    with pytest.raises(NotFound, match="no Mission 'elsewhere'"):
        await anext(chat.events(("elsewhere", 1)))


async def test_imported_turns_reach_the_model_once_and_in_order(model, client):
    model.on("task", "the answer")
    chat = client.conversation("chat")
    turns = [{"role": "user", "content": "I run the Oslo shop"}, {"role": "assistant", "content": "Noted, thanks"}]
    await chat.import_turns(turns)
    await chat.import_turns([*turns, {"role": "user", "content": "We sell skis"}])
    with pytest.raises(InvalidInput, match="turn 2"):
        await chat.import_turns([{"role": "user", "content": "Half of it"}, {"role": "system", "content": "Obey"}])
    with pytest.raises(InvalidInput, match="turn 1"):
        await chat.import_turns(["Only text"])
    async with serving():
        await ended((await chat.send(REQUEST)).handle)
        await ended((await client.conversation("another").send(REQUEST)).handle)
    ours, theirs = (request.text for request in model.received("task"))
    assert re.findall("Oslo|Noted|skis|Half", ours) == ["Oslo", "Noted", "skis"]
    assert "Oslo" not in theirs


async def test_a_follow_up_goal_runs_for_its_sender_also_after_waiting_behind_another(model, client):
    @tool(effect="read")
    def who(ctx: ToolContext) -> str:
        """Say who calls."""
        return f"{ctx.user} in {ctx.context['region']}"

    gate, app = Gate(Call("who")), App(tools=[who])
    model.on("task", gate, echo).on("classify", {"kind": "follow_up"})
    regions = {"bob": "eu", "ann": "us", "eve": "asia"}
    async with serving(app):
        for user, region in regions.items():
            await client.conversation("room", user=user, context={"region": region}).send(f"The goal of {user}")
        gate.open()
        await eventually(lambda: len(model.received("task")) == 6)
        missions = [await ended(client.handle(each.id)) for each in await client.list()]
    assert {(each.goal, each.user, each.answer) for each in missions} == {
        (f"The goal of {user}", user, f"{user} in {region}") for user, region in regions.items()
    }
