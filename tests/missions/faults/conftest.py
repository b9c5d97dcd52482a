import asyncio
import os
import threading

import pytest
from fault_scene import Scene

from perdure.testing.fixtures import _remove_missions

# On two cores, more would be held up for long enough to look like dead workers.
_AT_ONCE = 14
_SECONDS_FOR_ONE = 150


@pytest.fixture(scope="module")
def home(perdure_home):
    """The session's stack. A module that needs servers of its own overrides this."""
    yield perdure_home
    asyncio.run(_remove_missions(perdure_home))


@pytest.fixture(scope="module")
def environment(home, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(("LLM_", "OPENAI_", "ANTHROPIC_", "PERDURE_", "TEMPORAL_", "AWS_")):
                patch.delenv(name)
        patch.setenv("PERDURE_HOME", str(home))
        patch.setenv("TEMPORAL_CONFIG_FILE", str(home / "no-temporal.toml"))
        # Between tests pytest removes PYTEST_CURRENT_TEST, which fails a scene that is reading the environment.
        patch.setattr("_pytest.runner._update_current_test_var", lambda item, when: None)
        patch.chdir(tmp_path_factory.mktemp("cwd"))
        yield


@pytest.fixture
async def scene(home, environment, tmp_path):
    """For a test that must have the stack to itself."""
    async with Scene.open(home, tmp_path) as scene:
        yield scene


@pytest.fixture(scope="module")
def scenes(request, home, environment, tmp_path_factory):
    """Starts all of the module's selected `side_by_side` tests, and gives the future of each."""
    loop, room = asyncio.new_event_loop(), asyncio.Semaphore(_AT_ONCE)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    playing = []

    async def play(item, folder):
        playing.append(asyncio.current_task())
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        try:
            async with room, Scene.open(home, folder) as scene, asyncio.timeout(_SECONDS_FOR_ONE):
                await item.function.scenario(scene, **parameters)
        except TimeoutError as error:
            # On its way between threads asyncio replaces this error with a blank one.
            raise AssertionError("what the test waited for never came") from error

    async def clear():
        for task in playing:
            task.cancel()
        await asyncio.gather(*playing, return_exceptions=True)
        await loop.shutdown_asyncgens()

    yield {
        item.nodeid: asyncio.run_coroutine_threadsafe(play(item, tmp_path_factory.mktemp("scene")), loop)
        for item in request.session.items
        if item.path == request.path and hasattr(item.function, "scenario")
    }
    asyncio.run_coroutine_threadsafe(clear(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
