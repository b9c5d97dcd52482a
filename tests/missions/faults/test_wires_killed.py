"""Signed reasoning through a SIGKILL of a real worker process, on each wire. The strict servers are scripted."""

import pytest
from fault_scene import completed, side_by_side
from fault_workers import Trap
from harness import plan
from mock_provider import Says
from wire_talk import MOCKS

pytestmark = pytest.mark.processes

TURNS = [
    Says("Looking first.", [("look", {"order": "A-1"})], thinks=["Is it paid?", ""]),
    Says(calls=[("refund", {"order": "A-1"})], thinks=["It is, so refund it."]),
    Says("Refunded"),
]


@pytest.mark.parametrize("api", MOCKS)
@side_by_side
async def test_the_next_worker_sends_back_the_reasoning_that_a_killed_one_received(scene, api):
    with MOCKS[api]() as provider:
        provider.reply = lambda heard: (
            TURNS[heard.turn - 1] if heard.operation == "task" else Says('{"accepted": true}')
        )
        scene.env |= {f"LLM_{name.upper()}": value for name, value in provider.profile.items()}
        trap = Trap("after", "effect", {"tool": "refund"})
        first = await scene.worker(trap, deadline=10)
        handle = await scene.start(plan=plan("settle"))
        await first.caught_by(trap)
        await scene.worker(deadline=10)

        mission = await completed(handle)

    turns = [heard for heard in provider.heard if heard.operation == "task"]
    assert ([heard.turn for heard in turns], provider.refused) == ([1, 2, 3], [])
    assert turns[-1].of("reasoning") == ["Is it paid?", "", "It is, so refund it."]
    assert (scene.world.did("refund"), mission.tasks[0].attempts) == (["A-1"], 1)
