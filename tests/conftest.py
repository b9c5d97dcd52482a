import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import asyncpg
import pytest
import suites
from hypothesis import HealthCheck, settings

import perdure
from perdure.adapters import redaction
from perdure.adapters.stack import Stack, postgres, temporal
from perdure.domain.secrets import Secrets

# At Python's own threshold, property tests and replays spend a quarter of their time in the collector.
gc.set_threshold(20_000)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def perdure_home(request):
    """The shared servers do not wait for the disk. Only a power cut could tell, and tests kill only processes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(postgres.SETTINGS, "fsync", "off")
        patch.setitem(temporal.SQLITE_PRAGMAS, "synchronous", "OFF")
        patch.setitem(temporal.GO_SETTINGS, "GOGC", "600")
        home = request.getfixturevalue("perdure_home")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(asyncio.run, _hash_the_password_once(home)).result()
    return home


async def _hash_the_password_once(home):
    """By default each of a test's connections hashes it 4,096 times."""
    url = (await Stack(home).running()).database_url
    connection = await asyncpg.connect(url)
    await connection.execute(f"SET scram_iterations = 1; ALTER ROLE CURRENT_USER PASSWORD '{urlsplit(url).password}'")
    await connection.close()


@pytest.fixture(autouse=True)
def _secrets_end_with_their_test():
    """A process redacts a configured secret for the rest of its life, so it would change a later test's text."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(redaction, "_configured", configured := dict(redaction._configured))
        patch.setattr(redaction, "_process", Secrets(configured))
        yield


@pytest.fixture
def model(scripted_model):
    return scripted_model


@pytest.fixture
async def client(model):
    async with await perdure.Client.connect() as client:
        yield client


def pytest_addoption(parser):
    parser.addoption("--guarantee", type=int, help="run only the tests of this promise in docs/guarantees.md")
    parser.addoption("--suite", choices=suites.NAMES, help="run only the tests of this suite of the Makefile")


def pytest_ignore_collect(collection_path, config):
    if (suite := config.getoption("--suite")) and collection_path.match("test_*.py"):
        return not suites.may_hold(collection_path, suite) or None
    return None


def pytest_collection_modifyitems(config, items):
    if suite := config.getoption("--suite"):
        items[:] = suites.selected(items, suite)
    if number := config.getoption("--guarantee"):
        items[:] = [item for item in items if any(number in mark.args for mark in item.iter_markers("guarantee"))]


def pytest_collection_finish():
    """All that has been imported stays until the end, so the collector need not look at it again."""
    gc.freeze()
