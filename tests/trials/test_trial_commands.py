"""`perdure trial` as a process, and the example. The model is scripted."""

import re
import shutil
import sys
import threading

import pytest
from command import perdure, started, together
from harness import eventually
from refund_desk import EXAMPLE, clerk, handled, payments


@pytest.mark.setup
async def test_the_example_shows_the_two_refunds_in_twenty_that_would_differ(model):
    shown = await perdure(program=(sys.executable, EXAMPLE / "try_a_prompt.py"))

    assert re.findall(r"dropped: (.*)", shown.out) == [
        'refund(order="A-13", cents=2450)',
        'refund(order="A-3", cents=950)',
    ]
    assert re.search(r"Different +2 of 20 +10% +3% to 30%", shown.out) and "too small" not in shown.out
    assert len(payments()) == len(set(payments())) == 14


@pytest.mark.processes
@pytest.mark.guarantee(71)
async def test_a_killed_trial_carries_on_and_pays_for_no_finished_call_again(model, client):
    shutil.copy(EXAMPLE / "desk.py", ".")
    model.on("task", clerk)
    await handled(client, "A-1", "A-3", "A-4", "A-6")
    paid, real, released = payments(), len(model.requests), threading.Event()

    def held_in_the_third_case(request):
        if len({each.mission for each in model.requests[real:]}) == 3 and request.turn == 2:
            held.append(request)
            request.hold(released)
        return clerk(request)

    held = []
    model.on("task", held_in_the_third_case)
    run = ("trial", "run", "--app", "desk:stricter", "--id", "t", "--since", "1d", "--concurrency", 1)
    with started(*run) as killed:
        await eventually(lambda: held or killed.code is not None, seconds=120)
    await eventually(lambda: held[0].abandoned)
    released.set()
    assert "Trial t: 4 Missions, estimated at 12 model calls" in killed.err
    assert (await client.trials.get("t")).done == 2

    again = await perdure(*run, "--json", "--require", "min_cases=4", "--require", "max_different=25%")

    assert [(case["id"], case["finding"]) for case in again.json["cases"]][:2] == [
        ("A-3", "different"),
        ("A-1", "same"),
    ]
    assert again.json["same"]["count"] == 3 and payments() == paid
    # Three cases of three calls, one of two, and the call that was cut off.
    assert len(model.requests) - real == 12
    unmet, listed, estimate, other, bad = await together(
        perdure("trial", "show", "t", "--require", "max_different=0", exits=1),
        perdure("trial", "list"),
        perdure("trial", "run", "A-1", "--app", "desk", "--estimate"),
        perdure("trial", "run", "--app", "desk:app", "--id", "t", exits=2),
        perdure("trial", "run", "--app", "desk", "--since", "last week", exits=2),
    )
    assert "1 of 4 are different" in unmet.err and "too small to tell" in unmet.out
    assert re.search(r"t +completed +4/4 +1 +0", listed.out)
    assert estimate.out.startswith("1 Mission, estimated at 3 model calls")
    assert "differ in: code" in other.err and "--since" in bad.err
