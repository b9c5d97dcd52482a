"""Running a command in the real sandbox, without a worker."""

import threading

from perdure import Sandbox
from perdure.adapters.git import Worktree
from perdure.adapters.sandbox import CommandFolders, run_command


async def run(command, workspace, *, lease_on=None, perdure_home=None, **sandbox):
    folders = CommandFolders(workspace=workspace, home=perdure_home or workspace.parent / "data", repository=lease_on)
    return (await run_command(command, Sandbox(**sandbox), folders, None, (), 60, threading.Event())).report


async def lease_on(repo):
    await (tree := Worktree(repo, "trunk", repo.parent / "data/leases/one/tree", "perdure/one")).create()
    return tree
