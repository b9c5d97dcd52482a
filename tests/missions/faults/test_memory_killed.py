"""Memory and ideas through a SIGKILL of a real worker process. The model is scripted."""

from collections import Counter

import pytest
from fault_scene import completed, side_by_side
from fault_workers import Trap
from harness import events, plan

from perdure.testing import Call

pytestmark = pytest.mark.processes


@pytest.mark.guarantee(47)
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("point", ["memory.proposed", "memory.committed"])
@side_by_side
async def test_a_kill_neither_loses_nor_doubles_a_change_to_memory(scene, side, point):
    memory, user = scene.client.memory, scene.name
    old = await memory.add("Orders are settled on Fridays", user=user)
    changes = [
        Call("save_memory", text="The bank closes at noon"),
        Call("confirm_memory", id=old.id),
        Call("update_memory", id=old.id, revision=1, text="Orders are settled daily"),
    ]
    scene.model.on("task", *changes, "Done")
    trap = Trap(side, point)
    first = await scene.worker(trap, memory=True)
    handle = await scene.start(user=user, plan=plan("a"))
    await first.caught_by(trap)
    await scene.worker(memory=True)

    await completed(handle)

    assert [(each.text, each.revision, each.confirmations) for each in await memory.list(user=user)] == [
        ("Orders are settled daily", 2, 1),
        ("The bank closes at noon", 1, 0),
    ]
    told = Counter(event.type for event in await events(handle) if event.type.startswith("memory."))
    assert told == {"memory.recalled": 1, "memory.proposed": 3, "memory.committed": 3}


@pytest.mark.guarantee(29)
@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("point", [("ideas.generated", {}), ("idea.reviewed", {"status": "validated"})], ids=str)
@side_by_side
async def test_a_kill_neither_repeats_nor_loses_an_idea_or_its_review(scene, side, point):
    ideas = scene.client.for_org(scene.name).ideas
    scene.model.on("ideate", {"ideas": ["Mail the customer", "Staff the Monday desk"]})
    scene.model.on("assess", {"verdict": "validated"})
    trap = Trap(side, *point)
    first = await scene.worker(trap)
    handle = await ideas.generate(texts=["Refunds are slow", "Customers ask"], app=scene.name)
    if trap.point == "idea.reviewed":
        await completed(handle)
        handle = await ideas.review(app=scene.name)
    await first.caught_by(trap)
    await scene.worker()

    answer = (await completed(handle)).answer

    listed, reviewed = await ideas.list(), trap.point == "idea.reviewed"
    assert [each.status for each in listed] == ["validated" if reviewed else "draft"] * 2
    assert all(each.id in answer for each in listed) and "copies" not in answer
    assert [each.operation for each in scene.model.requests] == ["ideate", *["assess"] * 2 * reviewed]
