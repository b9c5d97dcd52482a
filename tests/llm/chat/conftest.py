import pytest
from mock_endpoint import Server


@pytest.fixture
async def server():
    async with Server() as server:
        yield server
