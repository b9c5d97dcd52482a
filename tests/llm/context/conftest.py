import json
from itertools import pairwise

import pytest


def _valid(messages):
    assert [message["role"] for message in messages[:2]] == ["system", "user"]
    assert ("user", "user") not in pairwise(message["role"] for message in messages)
    waiting, ids = [], []
    for message in messages[2:]:
        if message["role"] == "tool":
            assert waiting and message["tool_call_id"] == waiting.pop(0), "a result has no call"
            continue
        assert message["role"] != "system" and not waiting, "a call has no result"
        for call in message.get("tool_calls", ()):
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            waiting.append(call["id"])
        ids += waiting
    assert not waiting and len(ids) == len(set(ids))


@pytest.fixture
def valid():
    """Asserts that the strictest server would take these messages."""
    return _valid


@pytest.fixture
def window(model, monkeypatch):
    """Sets the window that workers are told of. Every request of the test must be a valid one."""
    yield lambda tokens: monkeypatch.setenv("LLM_CONTEXT_WINDOW", str(tokens))
    for request in model.requests:
        _valid(request.messages)
