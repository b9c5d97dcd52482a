"""Agents that look at more pictures than a request can hold. The model is scripted."""

import io

from harness import events
from PIL import Image
from scenes import ended, running

from perdure import App, Limits, Media, tool
from perdure.testing import Call


@tool(effect="read")
def snap(number: int, side: int, words: int = 0) -> list:
    """Take a picture."""
    Image.new("RGB", (side, side), (number, 0, 0)).save(content := io.BytesIO(), "PNG")
    return [f"Picture {number}. " + "word " * words, Media(content.getvalue(), f"{number}.png")]


async def looking(model, client, turns, **arguments):
    model.on(
        "task", lambda request: Call("snap", number=request.turn, **arguments) if request.turn <= turns else "Seen"
    )
    async with running(client, App(tools=[snap]), limits=Limits(max_turns=40, max_attempts=1)) as handle:
        await ended(handle)
    return model.received("task"), [event.data for event in await events(handle, "context.compacted")], handle


def pictures(request):
    return sum(len(each["content"]) - 1 for each in request.messages if isinstance(each["content"], list))


async def test_pictures_are_dropped_before_any_turn_is_and_no_notes_are_paid_for(model, client, window):
    window(8000)
    requests, compactions, handle = await looking(model, client, 6, side=1000)

    assert [pictures(request) for request in requests] == [0, 1, 2, 1, 2, 1, 2]
    assert [(each["turn"], each["first_turn"]) for each in compactions] == [(4, 1), (6, 1)]
    assert not model.received("compact")
    assert all(f"Picture {number}." in requests[-1].text for number in range(1, 7))
    assert requests[-1].text.count("was removed to make room") == 4
    last = await handle.model_call((await handle.model_calls())[-1].number)
    assert "the pictures before turn 5" in [each.part for each in last.left_out]
    assert sum("images" in message for message in await handle.transcript("answer")) == 6


async def test_a_request_holds_at_most_twenty_pictures_however_small(model, client, window):
    requests, compactions, _ = await looking(model, client, 22, side=20)
    assert [pictures(request) for request in requests] == [*range(21), 1, 2] and len(compactions) == 1


async def test_turns_are_summarised_when_dropping_pictures_is_not_enough_and_the_newest_is_still_seen(
    model, client, window
):
    window(8000)
    requests, compactions, _ = await looking(model, client, 8, side=500, words=600)
    assert any(each["first_turn"] > 1 for each in compactions)
    assert all(pictures(request) for request in requests[1:])
