"""Starting a worker's process as a copy of one that has done the slow part of starting. Tests start hundreds."""

import multiprocessing
import multiprocessing.forkserver
from functools import cache
from pathlib import Path

import pytest


@cache
def forks(*modules):
    """A multiprocessing context whose processes have imported these modules too. The first call decides them."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*modules, "warm_worker"])
    # Python 3.11 does not give the server this process's `sys.path`.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(Path(__file__).parent))
        multiprocessing.forkserver.ensure_running()
    return context
