import pytest
from mock_endpoint import Server


@pytest.fixture
async def server(model, monkeypatch):
    """The endpoint in `LLM_API_BASE`. The scripted `model` stays up, as a second one."""
    async with Server() as server:
        monkeypatch.setenv("LLM_API_BASE", server.base)
        yield server
