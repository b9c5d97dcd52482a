"""One suite for the three wires. `provider` is a strict, scripted mock of each in turn."""

import pytest
from wire_talk import MOCKS, Talk


@pytest.fixture(params=MOCKS)
def api(request):
    return request.param


@pytest.fixture
def provider(api):
    with MOCKS[api]() as mock:
        yield mock


@pytest.fixture
async def talk(provider):
    async with Talk(provider.profile) as talk:
        yield talk
