"""Another framework's agent, whose worker is killed between a payment and its return. The model is scripted."""

import pytest
from fault_scene import completed, side_by_side
from fault_workers import Trap
from framework_agents import FRAMEWORKS, Clerk
from scenes import echo

from perdure import Limits
from perdure.testing import Call

pytestmark = pytest.mark.processes

APP = {"limits": Limits(max_attempts=1), "team": True}


@pytest.mark.guarantee(67)
@pytest.mark.parametrize("framework", FRAMEWORKS)
@side_by_side
async def test_it_finishes_with_one_payment_and_pays_for_no_model_call_twice(scene, framework):
    looks = [Call("look", order="A-1"), Call("look", order="B-2")]
    scene.model.on("task", looks, Call("refund", order="A-1"), echo)
    trap = Trap("after", "effect", {"tool": "refund"})
    first = await scene.worker(Clerk(framework, trap), **APP)
    handle = await scene.start("Ask the clerk for a refund")
    await first.caught_by(trap)
    assert (scene.world.did("refund"), len(scene.model.received("task"))) == (["A-1"], 2)
    await scene.worker(Clerk(framework), **APP)
    mission = await completed(handle)

    assert mission.answer == "look A-1: done | look B-2: done | refund A-1: found"
    assert (scene.world.did("refund"), sorted(scene.world.did("look"))) == (["A-1"], ["A-1", "B-2"])
    assert [request.turn for request in scene.model.received("task")] == [1, 2, 3]
    assert [(effect.tool, effect.status) for effect in mission.effects] == [("refund", "happened")]
