"""Fixtures that pytest finds by itself once Perdure is installed. They run the real embedded stack."""

import asyncio
import os
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import pytest

from .scripted import ScriptedModel

T = TypeVar("T")

_SETTINGS = ("LLM_", "OPENAI_", "ANTHROPIC_", "PERDURE_", "TEMPORAL_")


def _run(work: Coroutine[Any, Any, T]) -> T:
    # In a thread, so that it does not matter which async plugin the tests use, if any.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()


@pytest.fixture(scope="session")
def perdure_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """A temporary home, whose Temporal and Postgres run for the whole test session."""
    from ..adapters.logs import notify
    from ..adapters.stack import Stack

    home = tmp_path_factory.mktemp("perdure-home")
    stack = Stack(home, notify)
    try:
        _run(stack.up())
        yield home
    finally:
        _run(stack.down())


@pytest.fixture
def scripted_model(perdure_home: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[ScriptedModel]:
    """A `ScriptedModel`, with this process and its children set up to use it and the temporary home.

    The test runs in `tmp_path`, so that a project's `.env` cannot point it at real stores. Its Missions,
    schedules, channels, memory and ideas are removed afterwards.
    """
    for name in list(os.environ):
        if name.upper().startswith(_SETTINGS):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    with ScriptedModel() as model:
        # A profile in the user's own Temporal configuration would also count as an external service.
        nowhere = str(perdure_home / "no-temporal.toml")
        for name, value in {**model.env, "PERDURE_HOME": str(perdure_home), "TEMPORAL_CONFIG_FILE": nowhere}.items():
            monkeypatch.setenv(name, value)
        yield model
    _run(_remove_missions(perdure_home))


async def _remove_missions(home: Path) -> None:
    from temporalio.service import RPCError

    from ..adapters.blobs import Blobs
    from ..adapters.postgres import emptying
    from ..adapters.postgres.database import Database
    from ..adapters.stack import Stack
    from ..adapters.temporal import schedules
    from ..adapters.temporal.connection import Temporal

    # Not through Settings: whatever the test has put into the environment, only this home is emptied.
    endpoints = await Stack(home).up()
    db = await Database.connect(endpoints.database_url or "", Blobs(str(home / "blobs"), {}))
    try:
        await db.migrate()
        temporal = Temporal({"target_host": endpoints.temporal_address or ""})
        for org, id in await emptying.schedules(db):
            await schedules.delete(temporal, org, id)
        async with temporal.client() as client:
            for id in await emptying.workflow_ids(db):
                with suppress(RPCError):
                    await client.get_workflow_handle(id).terminate(reason="its test has ended")
        await emptying.delete_everything(db)
    finally:
        await db.close()
