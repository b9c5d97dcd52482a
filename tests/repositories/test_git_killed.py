"""A lease's git steps through a SIGKILL of git, a SIGKILL of its caller, and a cancel."""

import asyncio
import fcntl
import itertools
import shutil
import sys

import pytest
from harness import eventually
from repos import commit, contents, git, interrupt, lease, repository, subjects, worktree, write

from perdure.adapters.git import GitFailed, locked
from perdure.adapters.git.program import Git

pytestmark = pytest.mark.guarantee(38)

REBASE = """
import asyncio, pathlib, sys
from perdure.adapters.git import Worktree, locked

async def main(lock, repo, path):
    async with locked(lock):
        await Worktree(repo, "trunk", path, "perdure/one").rebase()

asyncio.run(main(*map(pathlib.Path, sys.argv[1:])))
"""


@pytest.fixture
def repo(tmp_path):
    return repository(tmp_path / "repo")


def is_held(lock):
    with lock.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


async def test_a_lock_has_one_holder_and_a_waiter_can_be_cancelled(tmp_path):
    lock, holders = tmp_path / "locks/one", []

    async def hold(name):
        async with locked(lock):
            holders.append(name)

    async with locked(lock):
        cancelled, patient = asyncio.create_task(hold("cancelled")), asyncio.create_task(hold("patient"))
        await asyncio.sleep(0)
        cancelled.cancel()
        holders.append("first")
    await patient
    assert (holders, is_held(lock)) == (["first", "patient"], False)


@pytest.mark.parametrize("fate", ["killed", "cancelled"])
async def test_git_outlives_its_caller_and_keeps_the_lock_until_it_is_done(repo, tmp_path, fate):
    tree, lock, gate = await lease(repo, {"new.txt": "new"}), tmp_path / "lock", tmp_path / "gate"
    commit(repo, "Later", {"later.txt": "later"})
    gate.touch()
    armed = interrupt(repo, "later.txt", f"while [ -e '{gate}' ]; do sleep 0.05; done")

    async def rebase():
        async with locked(lock):
            return await tree.rebase()

    try:
        if fate == "killed":
            caller = await asyncio.create_subprocess_exec(sys.executable, "-c", REBASE, lock, repo, tree.path)
            await eventually(lambda: not armed.exists())
            caller.kill()
            await caller.wait()
        else:
            caller = asyncio.create_task(rebase())
            await eventually(lambda: not armed.exists())
            caller.cancel()
            await asyncio.wait([caller])
        assert is_held(lock)
    finally:
        gate.unlink()

    assert await rebase() is False
    assert (subjects(tree.path), git(tree.path, "status", "--short")) == (["Start", "Later", "Work"], "")


async def test_a_worktree_that_git_died_making_is_made_again(repo):
    tree = worktree(repo)
    interrupt(repo, "b.txt")
    with pytest.raises(GitFailed, match="status -9"):
        await tree.create()
    assert "b.txt" not in contents(tree.path)

    await tree.create()

    assert (contents(tree.path), git(tree.path, "status", "--short")) == (contents(repo), "")
    assert len(git(repo, "worktree", "list").splitlines()) == 2


async def test_a_commit_that_git_died_making_is_made_once(repo):
    tree = await lease(repo)
    write(tree.path, {"new.txt": "new"})
    interrupt(repo, "new.txt", stage="clean")
    with pytest.raises(GitFailed, match="status -9"):
        await tree.commit("Work", squash=False)
    assert list(repo.glob(".git/worktrees/*/index.lock"))
    write(repo, {".git/refs/heads/perdure/one.lock": ""})

    await tree.commit("Work", squash=False)

    assert (subjects(tree.path), git(tree.path, "status", "--short")) == (["Start", "Work"], "")


@pytest.mark.parametrize("at", ["later-2.txt", "new-2.txt"], ids=["checking out the base", "replaying a commit"])
async def test_a_rebase_that_died_with_its_caller_leaves_nothing_to_be_committed(repo, tmp_path, at):
    tree = await lease(repo, {"new-1.txt": "1", "new-2.txt": "2"})
    write(tree.path, {"input.csv": "kept"})
    commit(repo, "Later", {"a.txt": "later", "later-1.txt": "1", "later-2.txt": "2"})
    before, pid = contents(tree.path), tmp_path / "pid"
    interrupt(repo, at, f"until [ -s '{pid}' ]; do sleep 0.05; done; kill -9 $(cat '{pid}') 0")
    caller = await asyncio.create_subprocess_exec(sys.executable, "-c", REBASE, tmp_path / "lock", repo, tree.path)
    pid.write_text(str(caller.pid))
    assert await caller.wait() == -9
    assert list(repo.glob(".git/worktrees/*/rebase-merge"))

    async with locked(tmp_path / "lock"):
        await tree.commit("Work", squash=True, leave_out=["input.csv"])
        assert contents(tree.path) == before
        assert await tree.rebase()

    assert (subjects(tree.path), git(tree.path, "status", "--short")) == (["Start", "Later", "Work"], "?? input.csv")
    assert await tree.changed("trunk", await tree.head()) == ["new-1.txt", "new-2.txt"]


async def test_a_lock_in_the_users_checkout_is_named_and_never_removed(repo):
    tree = await lease(repo, {"new.txt": "new"})
    interrupt(repo, "new.txt")
    for words in ("status -9", r"index\.lock"):
        with pytest.raises(GitFailed, match=words):
            await tree.fast_forward(await tree.head())

    (repo / ".git/index.lock").unlink()
    assert await tree.fast_forward(await tree.head())
    assert subjects(repo) == ["Start", "Work"]


class Died(BaseException):
    pass


async def test_every_step_can_be_run_again_after_stopping_at_any_command(repo, tmp_path, monkeypatch):
    tree, attempt, left = worktree(repo), Git.attempt, 0
    reads = {"rev-parse", "merge-base", "ls-files", "config", "for-each-ref", "diff-tree", "rev-list", "cat-file"}

    async def mortal(self, *args, **options):
        nonlocal left
        result = await attempt(self, *args, **options)
        if args[0] not in reads and (left := left - 1) == 0:
            raise Died
        return result

    def state():
        status = tree.path.exists() and (contents(tree.path), git(tree.path, "status"))
        return contents(repo), sorted(subjects(repo, "--branches")), git(repo, "branch"), status

    async def stop_everywhere(step):
        nonlocal left
        outcomes, saved = [], tmp_path.with_name(f"{tmp_path.name}-saved")
        shutil.copytree(tmp_path, saved)
        for count in itertools.count(1):
            shutil.rmtree(tmp_path)
            shutil.copytree(saved, tmp_path)
            for folder in filter(lambda folder: folder.exists(), (repo, tree.path)):
                git(folder, "status")
            left = count
            try:
                await step()
                break
            except Died:
                await step()
                outcomes.append(state())
        left = 0
        shutil.rmtree(saved)
        assert outcomes
        assert outcomes == [state()] * len(outcomes)

    monkeypatch.setattr(Git, "attempt", mortal)
    await stop_everywhere(tree.create)
    write(tree.path, {"new.txt": "new"})
    await stop_everywhere(lambda: tree.commit("Work", squash=True))
    write(tree.path, {"new.txt": "junk", "junk": ""})
    await stop_everywhere(tree.restore)
    commit(repo, "Later", {"later.txt": ""})
    await stop_everywhere(tree.rebase)
    head = await tree.head()
    await stop_everywhere(lambda: tree.fast_forward(head))
    await stop_everywhere(lambda: tree.remove(head))

    assert (subjects(repo), git(repo, "branch"), tree.path.exists()) == (["Start", "Later", "Work"], "* trunk", False)


async def test_a_removal_that_stopped_halfway_is_finished(repo, monkeypatch):
    tree = await lease(repo, {"new.txt": "new"})
    await tree.fast_forward(head := await tree.head())

    def die(path):
        write(path, {".git": None, "a.txt": None})
        raise Died

    with monkeypatch.context() as patch, pytest.raises(Died):
        patch.setattr(shutil, "rmtree", die)
        await tree.remove(head)

    assert await tree.remove(head) is None
    assert (tree.path.exists(), git(repo, "branch"), list(repo.glob(".git/worktrees/*"))) == (False, "* trunk", [])
