"""A call whose intent is committed, and whose worker is then held up. The model is scripted."""

import asyncio

import pytest
from harness import eventually
from scenes import ended, running

from perdure import App, tool
from perdure.activities.runtime import checks, watermarks
from perdure.testing import Call


@pytest.mark.guarantee(14, 15)
@pytest.mark.parametrize("effect", ["once", "idempotent"])
@pytest.mark.parametrize("message", ["pause", "cancel"])
async def test_it_does_not_start_after_a_pause_or_a_cancel_that_came_meanwhile(
    model, client, monkeypatch, effect, message
):
    paid, told, released = [], asyncio.Event(), asyncio.Event()
    heartbeat = watermarks._heartbeat

    async def slow(*arguments):
        is_stored = await heartbeat(*arguments)
        told.set()
        await released.wait()
        return is_stored

    @tool(effect=effect)
    def pay() -> str:
        """Pay."""
        paid.append("A-1")
        return "paid"

    monkeypatch.setattr(watermarks, "_heartbeat", slow)
    monkeypatch.setattr(checks, "_HELD_UP_SECONDS", 0)
    model.on("task", Call("pay"), "Done")
    async with running(client, App(tools=[pay])) as handle:
        await eventually(told.is_set)
        await getattr(handle, message)()
        released.set()
        await asyncio.sleep(0.5)
        assert paid == []
        if message == "pause":
            await handle.resume()
            assert ((await ended(handle)).answer, paid) == ("Done", ["A-1"])
