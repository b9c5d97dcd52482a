"""A hundred trial Missions through a SIGKILL of a real worker, watched from outside. The model is scripted."""

import asyncio
import signal

import pytest
from fault_app import World
from fault_scene import Scene, completed
from fault_workers import Trap
from mcp_servers import Server
from repos import git, repository
from trial_missions import Scripts, changes, recording_of, start_again
from workshop import Workshop

from perdure.testing import Call

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(70)]


def turn(world, order):
    """One reply's calls, of every kind that changes something."""
    return [
        Call("settle", order=order),
        Call("label", order=order),
        Call("bank__pay", order=order),
        Call("write_file", path=f"{order}.txt", content="Paid\n"),
        Call("run_command", command=f"echo {order} >> {world}/commands"),
    ]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_hundred_trials_change_nothing_even_through_a_kill(model, perdure_home, tmp_path):
    repo, world = repository(tmp_path / "shop"), tmp_path / "world"
    world.mkdir()
    bank = Server(tmp_path / "bank", "http")
    originals = [f"m{number}" for number in range(2)]
    scripts = {id: [turn(world, id), lambda request: f"Done: {request.results}"] for id in originals}
    # Four in five would change something else than their original did. They are stopped there.
    trials = {f"{originals[number % 2]}.{number}": number % 5 for number in range(100)}
    scripts |= {id: [turn(world, "other")[kind - 1 : kind + 1]] for id, kind in trials.items() if kind}
    try:
        async with Scene.open(perdure_home, tmp_path) as scene:
            scene.model.on("task", Scripts(**scripts))
            trap = Trap("after", "trial.called", {"tool": "bank__pay"})
            first = await scene.worker(Workshop(bank.url, world, trap), workspace=repo)
            for id in originals:
                await completed(await scene.start(id=id, workspace=repo, context={"world": str(world)}))
            recordings = {id: await recording_of(scene.client, id) for id in originals}
            before = files_in(world), files_in(repo), bank.calls

            for id in trials:
                await start_again(
                    scene.client, original := id.partition(".")[0], id, recording=recordings[original], live_reads=True
                )
            assert await first.exit_status() == -signal.SIGKILL
            await scene.worker(Workshop(bank.url, world), workspace=repo)
            ended = await asyncio.gather(*(recording_of(scene.client, id) for id in trials))
            [(effects, leases)] = await scene.sql(
                """SELECT (SELECT count(DISTINCT mission) FROM perdure.effects),
                          (SELECT count(DISTINCT mission) FROM perdure.leases)"""
            )
    finally:
        bank.stop()

    assert (files_in(world), files_in(repo), bank.calls) == before
    assert (effects, leases) == (2, 2)
    # The recorders do see what the originals did.
    assert bank.calls == [{"order": id} for id in originals]
    assert (world / "commands").read_text().split() == ["m0", "verify", "check", "m1", "verify", "check"]
    assert World(world).did("settle") == World(world).did("label") == originals
    assert len(git(repo, "log", "--oneline").splitlines()) == 3
    for (id, kind), trial in zip(trials.items(), ended, strict=True):
        original = recordings[id.partition(".")[0]]
        if kind:
            assert (id, trial.stop.reason, {each.source for each in trial.effects}) == (id, "change", {"stopped"})
        else:
            assert (id, trial.stop, trial.answer) == (id, None, original.answer)
            assert sorted(changes(trial), key=str) == sorted(changes(original), key=str)
