"""The model adapter, over real HTTP. The replies are scripted."""

import json
import threading
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from perdure import Settings, SettingsError
from perdure.adapters.config.profiles import resolve
from perdure.adapters.llm import Exchange, Model, ModelError, Prompt
from perdure.domain.llm.messages import Message
from perdure.testing import Failure, ScriptedModel

PROMPT = Prompt([Message.of("user", "Hello")], schema={"type": "object"})
HEADERS = Exchange({"X-Perdure-Operation": "plan"})


@asynccontextmanager
async def adapter(base, **settings):
    model = Model(
        "default", resolve(Settings(_env_file=None, llm_api_base=base, llm_model="scripted", **settings), {})["default"]
    )
    try:
        yield model
    finally:
        await model.close()


@pytest.fixture
def endpoint():
    with ScriptedModel() as scripted:
        yield scripted


@pytest.fixture
def raw():
    """Serves exactly the bytes that it is given."""
    servers = []

    def serve(kind, body):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n{body}".encode())

        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}/v1"

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


async def failure_of(base, **settings):
    async with adapter(base, **settings) as model:
        with pytest.raises(ModelError) as caught:
            await model.complete(PROMPT, HEADERS)
    return caught.value


@pytest.mark.parametrize(
    ("reply", "fault", "remedy"),
    [
        (Failure(401), "setting", "LLM_API_KEY"),
        (Failure(404), "setting", "LLM_MODEL"),
        (Failure(429), "outage", "429"),
        (Failure(503), "outage", "503"),
        (Failure(400, "the request exceeds the available context size"), "overflow", "LLM_CONTEXT_WINDOW"),
        (Failure(400, "no such role"), "request", "no such role"),
    ],
)
async def test_an_error_is_classified_and_names_its_remedy(endpoint, reply, fault, remedy):
    endpoint.on("plan", reply)
    error = await failure_of(endpoint.env["LLM_API_BASE"])
    assert error.fault == fault
    assert remedy in str(error)


async def test_a_refused_connection_names_the_setting(endpoint):
    endpoint.stop()
    error = await failure_of(endpoint.env["LLM_API_BASE"])
    assert error.fault == "setting"
    assert "LLM_API_BASE" in str(error)


async def test_a_silent_model_is_given_up_on(endpoint):
    endpoint.on("plan", lambda request: request.hold() or "")
    assert "LLM_TIMEOUT" in str(await failure_of(endpoint.env["LLM_API_BASE"], llm_timeout=0.2))


async def test_a_key_that_the_server_echoes_stays_out_of_the_error(endpoint):
    endpoint.on("plan", Failure(401, "sk-0123456789 is not a key"))
    assert "sk-0123456789" not in str(await failure_of(endpoint.env["LLM_API_BASE"], llm_api_key="sk-0123456789"))


@pytest.mark.parametrize(
    "option", ["max_tokens", "max_completion_tokens", "stream_options", "stream", "response_format"]
)
async def test_an_option_that_the_server_refuses_is_left_out_from_then_on(endpoint, option):
    endpoint.on("plan", lambda request: Failure(400, f"Unsupported: {option}") if option in request.body else "{}")
    async with adapter(endpoint.env["LLM_API_BASE"]) as model:
        replies = [await model.complete(PROMPT, HEADERS) for _ in range(2)]
    assert [reply.text for reply in replies] == ["{}", "{}"]
    assert [option in request.body for request in endpoint.requests] == [True, False, False]
    assert {"max_tokens", "max_completion_tokens"} & set(endpoint.requests[-1].body)


async def test_a_reply_in_one_piece_is_read_like_a_stream(raw):
    whole = {"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}
    async with adapter(raw("application/json", json.dumps(whole))) as model:
        assert (await model.complete(PROMPT, HEADERS)).text == "Hi"


@pytest.mark.parametrize(
    ("kind", "body", "fault"),
    [
        ("text/event-stream", 'data: {"choices": [{"delta": {"content": "Half a"}}]}\n\n', "outage"),
        ("text/event-stream", 'data: {"error": {"code": 429, "message": "slow down"}}\n\n', "outage"),
        ("application/json", '{"error": {"code": 401, "message": "who are you"}}', "setting"),
        ("text/html", "<html>Welcome</html>", "setting"),
    ],
)
async def test_a_200_that_holds_no_whole_reply_is_an_error(raw, kind, body, fault):
    assert (await failure_of(raw(kind, body))).fault == fault


def test_a_missing_model_names_the_settings(monkeypatch):
    monkeypatch.delenv("LLM_MODEL", raising=False)
    with pytest.raises(SettingsError, match="LLM_MODEL is not set"):
        resolve(Settings(_env_file=None), {})
