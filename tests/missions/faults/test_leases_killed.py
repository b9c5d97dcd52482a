"""The milestones example through a SIGKILL of a real worker in the middle of its git work. The model is scripted."""

import asyncio
import shutil
import signal
from collections import Counter

import pytest
from fault_polling import eventually
from fault_scene import completed, side_by_side
from harness import events
from repos import MilestonesWorker, assert_milestones_landed, git, interrupt, milestones, script, write

pytestmark = [pytest.mark.processes, pytest.mark.guarantee(38)]

MINE = {"README.md": "# My shop\n", "notes.txt": "Not committed\n"}
# In a filter that git runs, $WORKER is the worker and 0 is git with its children.
HALFWAY = {"survives": 'kill -9 "$WORKER"', "dies halfway": 'kill -9 "$WORKER" 0'}


async def start_and_kill(scene, command, fate):
    """Kill the worker in the `git COMMAND` that brings in the second feature or the first. Returns the Mission."""
    example, repo, real = milestones(), scene.folder / "shop", shutil.which("git")
    example["make_repository"](repo)
    example["script"](scene.model)
    write(repo, MINE)
    armed = interrupt(repo, "test_[st][ha]*.py", HALFWAY.get(fate, ":"))
    armed.unlink()
    run = f"'{real}' \"$@\""
    trap = {"dies before": 'kill -9 "$WORKER" 0', "dies after": f'{run}; kill -9 "$WORKER" 0'}.get(
        fate, f"touch '{armed}'"
    )
    wrapper = f'if [ "$1" = {command} ] && [ -e contract.py ]; then export WORKER=$PPID; {trap}; fi\nexec {run}'
    first = await scene.worker(MilestonesWorker(script(scene.folder / "bin/git", wrapper).parent), workspace=repo)
    handle = await scene.start("Build the shop", plan=example["PLAN"], workspace=repo)
    await eventually(lambda: not first.alive)
    assert await first.exit_status() == -signal.SIGKILL
    return handle, repo


async def assert_nothing_is_lost_or_doubled(handle, repo):
    mission = await completed(handle)
    await asyncio.to_thread(assert_milestones_landed, repo)
    assert {name: (repo / name).read_text() for name in MINE} == MINE
    assert (git(repo, "status", "--short"), git(repo, "stash", "list")) == (" M README.md\n?? notes.txt", "")
    # The base itself moved four times, so nothing was put on it and taken off again.
    assert len(git(repo, "reflog", "trunk").splitlines()) == 5
    return mission


@pytest.mark.parametrize(
    ("command", "fate"),
    [
        ("rebase", "survives"),
        ("rebase", "dies halfway"),
        ("merge", "survives"),
        ("merge", "dies before"),
        ("merge", "dies after"),
    ],
)
@side_by_side
async def test_a_kill_in_a_rebase_or_an_integration_loses_and_doubles_no_commit(scene, command, fate):
    handle, repo = await start_and_kill(scene, command, fate)
    await scene.worker(MilestonesWorker(), workspace=repo)

    mission = await assert_nothing_is_lost_or_doubled(handle, repo)

    assert [task.attempts for task in mission.tasks] == [1] * 4
    told = Counter(event.type for event in await events(handle, "lease.opened", "lease.integrated", "lease.removed"))
    assert told == {"lease.opened": 4, "lease.integrated": 4, "lease.removed": 4}
